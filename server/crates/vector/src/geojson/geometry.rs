//! Geometries, flattened into points, lines and areas.

use farglobe_protocol::Place;
use serde::de::{Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::Node;
use super::topology::Topology;
use crate::entity::rings_size;
use crate::meter::Meter;
use crate::{Result, excerpt, json, places};

#[derive(Debug)]
pub enum Part {
    Point(Place),
    Line(Vec<Place>),
    /// The outer ring, then the holes.
    Area(Vec<Vec<Place>>),
}

impl Part {
    pub fn heap_size(&self) -> usize {
        match self {
            Self::Point(_) => 0,
            Self::Line(places) => size_of_val(&**places),
            Self::Area(rings) => rings_size(rings),
        }
    }
}

/// As written, with a height of 0 if it has none. `None` if it is empty.
pub struct Position(pub Option<[f64; 3]>);

/// Room to read the positions in `raw`: each begins with a bracket, and lists grow by doubling from four.
pub fn room_for(raw: &RawValue) -> usize {
    3 * size_of::<Position>() * json::count(raw, b'[')
}

impl<'de> Deserialize<'de> for Position {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct Ordinates;
        impl<'de> Visitor<'de> for Ordinates {
            type Value = Position;
            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("[longitude, latitude]")
            }
            fn visit_seq<A: SeqAccess<'de>>(self, mut numbers: A) -> std::result::Result<Position, A::Error> {
                let Some(x) = numbers.next_element()? else { return Ok(Position(None)) };
                let y = numbers.next_element()?.ok_or_else(|| A::Error::custom("a position needs two numbers"))?;
                let z = numbers.next_element::<Option<f64>>()?.flatten();
                while numbers.next_element::<IgnoredAny>()?.is_some() {}
                Ok(Position(Some([x, y, z.unwrap_or(0.0)])))
            }
        }
        deserializer.deserialize_seq(Ordinates)
    }
}

pub struct Shaper<'a> {
    pub meter: &'a Meter<'a>,
    pub topology: Option<&'a Topology>,
    pub parts: Vec<Part>,
}

impl Shaper<'_> {
    pub(super) fn add_raw(&mut self, raw: &RawValue, depth: usize) -> Result<()> {
        if raw.get() == "null" { Ok(()) } else { self.add(&Node::read(raw, depth, self.meter)?, depth) }
    }

    pub(super) fn add(&mut self, node: &Node, depth: usize) -> Result<()> {
        let kind = match node.kind.as_deref() {
            Some("GeometryCollection") => {
                let Some(geometries) = node.geometries else { return Ok(()) };
                return json::each(geometries, "geometries", |geometry| self.add_raw(geometry, depth + 1));
            }
            Some(kind) => kind,
            None if self.topology.is_some() => return Ok(()),
            None => return Err("it has no type, so this is not GeoJSON or TopoJSON".into()),
        };
        let single = kind.strip_prefix("Multi").unwrap_or(kind);
        let add: fn(&mut Self, &RawValue) -> Result<()> = match single {
            "Point" => Self::point,
            "LineString" => Self::line,
            "Polygon" => Self::area,
            _ => return Err(format!("{} is not a type of geometry", excerpt(kind))),
        };
        let has_arcs = self.topology.is_some() && single != "Point";
        let (member, raw) = if has_arcs { ("arcs", node.arcs) } else { ("coordinates", node.coordinates) };
        let raw = raw.ok_or_else(|| format!("a {kind} needs {member}"))?;
        if single == kind { add(self, raw) } else { json::each(raw, member, |one| add(self, one)) }
    }

    fn point(&mut self, raw: &RawValue) -> Result<()> {
        let Position(position) = json::read(raw, "coordinates")?;
        let position = position.map(|position| self.topology.map_or(position, |topology| topology.scaled(position)));
        self.keep(position.map(places::place).transpose()?.map(Part::Point))
    }

    fn line(&mut self, raw: &RawValue) -> Result<()> {
        self.keep(places::line(self.path(raw)?).map(|line| Part::Line(girdled(line, false))))
    }

    fn area(&mut self, raw: &RawValue) -> Result<()> {
        let mut rings = Vec::new();
        json::each(raw, "a polygon's rings", |ring| self.path(ring).map(|ring| rings.push(ring)))?;
        let area = places::area(rings).map(|rings| rings.into_iter().map(|ring| girdled(ring, true)).collect());
        self.keep(area.map(Part::Area))
    }

    fn path(&self, raw: &RawValue) -> Result<Vec<Place>> {
        self.meter.keep(size_of::<Vec<Place>>())?;
        if let Some(topology) = self.topology {
            return topology.path(raw, self.meter);
        }
        self.meter.scratch(room_for(raw))?;
        let positions: Vec<Position> = json::read(raw, "coordinates")?;
        self.meter.keep(positions.len() * size_of::<Place>())?;
        positions.iter().filter_map(|position| position.0).map(places::place).collect()
    }

    fn keep(&mut self, part: Option<Part>) -> Result<()> {
        part.into_iter().try_for_each(|part| self.meter.keep(2 * size_of::<Part>()).map(|()| self.parts.push(part)))
    }
}

/// Edges go the short way, so one from -180 to 180 has no length. Where the path only meets it along that meridian,
/// as in a band of latitudes or the foot of Antarctica, it is meant to go round the world, and gets points that say so.
fn girdled(mut path: Vec<Place>, is_ring: bool) -> Vec<Place> {
    const MOST_GIRDLES: usize = 4;
    let count = path.len();
    let longitude = |index: usize| path[index % count].longitude;
    let goes_round = |&edge: &usize| {
        let (from, to) = (longitude(edge), longitude(edge + 1));
        (to - from).abs() == 360.0
            && (!is_ring && edge == 0 || longitude(edge + count - 1) == from)
            && (!is_ring && edge + 2 == count || longitude(edge + 2) == to)
    };
    let edges = Vec::from_iter((0..count - usize::from(!is_ring)).filter(goes_round).take(MOST_GIRDLES));
    for edge in edges.into_iter().rev() {
        let (from, to) = (path[edge], path[(edge + 1) % path.len()]);
        path.reserve_exact(3);
        path.splice(edge + 1..edge + 1, [0.25, 0.5, 0.75].map(|share| super::labelling::between(from, to, share)));
    }
    path
}
