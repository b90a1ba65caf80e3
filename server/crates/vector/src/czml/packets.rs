//! Merging packets by id.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use farglobe_geo::Body;
use farglobe_memory::parsed_size;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::datum::{self, Datum, items};
use super::graphics::GRAPHICS;
use crate::meter::Meter;
use crate::time::{self, EVER, Interval};
use crate::{Result, excerpt, json};

/// The group of an entity's own `position` and `orientation`.
pub const OWN: &str = "";
pub const CUSTOM: &str = "properties";

pub struct Piece {
    pub interval: Interval,
    pub datum: Datum,
    pub is_inertial: bool,
}

/// By member. Those of a material are named as references name them, such as `material.color`. Where pieces overlap,
/// the later counts.
pub type Members = BTreeMap<String, Vec<Piece>>;

/// All that the packets say of one entity.
#[derive(Default)]
pub struct Draft {
    /// Of its first packet.
    pub number: usize,
    pub id: Option<Arc<str>>,
    pub availability: Option<Vec<Interval>>,
    pub groups: BTreeMap<&'static str, Members>,
}

#[derive(Default)]
pub struct Drafts {
    pub body: Body,
    pub all: Vec<Draft>,
    pub by_id: HashMap<Arc<str>, usize>,
    pub clock: Option<Interval>,
    packets: usize,
}

impl Drafts {
    pub fn on(body: Body) -> Self {
        Self { body, ..Self::default() }
    }

    pub fn absorb(&mut self, raw: &RawValue, meter: &Meter) -> Result<()> {
        self.packets += 1;
        let packet = meter.scratch(parsed_size(raw.get().as_bytes())).and_then(|()| json::read(raw, "its members"));
        let packet: Map<String, Value> = packet.map_err(|cause| super::blame(self.packets, None, cause))?;
        let id = packet.get("id").map(|id| id.as_str().map_or_else(|| id.to_string().into(), Arc::from));
        self.merge(&packet, &id, meter).map_err(|cause| super::blame(self.packets, id.as_deref(), cause))
    }

    fn merge(&mut self, packet: &Map<String, Value>, id: &Option<Arc<str>>, meter: &Meter) -> Result<()> {
        if id.as_deref() == Some("document") {
            let interval = packet.get("clock").and_then(|clock| clock.get("interval"));
            self.clock = interval.map(interval_of).transpose()?.and_then(time::span).or(self.clock);
            return Ok(());
        }
        if matches!(packet.get("type").and_then(Value::as_str), Some("FeatureCollection" | "Feature" | "Topology")) {
            return Err("this is GeoJSON or TopoJSON, not CZML: use the type \"geojson\"".into());
        }
        let index = id.as_ref().map_or(self.all.len(), |id| *self.by_id.entry(id.clone()).or_insert(self.all.len()));
        if index == self.all.len() {
            meter.hold(4 * size_of::<Draft>() + id.as_deref().map_or(0, str::len))?;
            self.all.push(Draft { number: self.packets, id: id.clone(), ..Draft::default() });
        }
        let draft = &mut self.all[index];
        if packet.get("delete") == Some(&Value::Bool(true)) {
            (draft.availability, draft.groups) = Default::default();
            return Ok(());
        }
        packet
            .iter()
            .filter(|(_, value)| !value.is_null())
            .try_for_each(|(name, value)| draft.set(self.body, name, value, meter))
    }
}

fn interval_of(value: &Value) -> Result<Interval> {
    time::interval(value.as_str().ok_or("an interval must be text")?)
}

/// The part of `outer` for which this holds.
fn narrowed(value: &Value, outer: Interval) -> Result<Interval> {
    value.get("interval").map_or(Ok(outer), |own| Ok(time::overlap(outer, interval_of(own)?)))
}

fn members_of(value: &Value) -> Result<impl Iterator<Item = (&String, &Value)>> {
    Ok(value.as_object().ok_or("must be an object")?.iter().filter(|(name, _)| *name != "interval"))
}

impl Draft {
    /// Of its availability, or else of its samples.
    pub fn times(&self) -> impl Iterator<Item = f64> {
        let pieces = self.groups.values().flat_map(Members::values).flatten().filter(|_| self.availability.is_none());
        let series =
            pieces.filter_map(|piece| if let Datum::Sampled(series) = &piece.datum { Some(series) } else { None });
        series
            .flat_map(|series| &series.rows)
            .map(|row| row.0)
            .chain(self.availability.iter().flatten().flatten().copied())
    }

    fn set(&mut self, body: Body, name: &str, value: &Value, meter: &Meter) -> Result<()> {
        let is_own = matches!(name, "position" | "orientation");
        let group = GRAPHICS.iter().map(|graphic| graphic.0).chain([CUSTOM]).find(|group| *group == name);
        let Some(group) = group.or(is_own.then_some(OWN)) else {
            if name == "availability" {
                meter.keep(items(value).len() * size_of::<Interval>())?;
                let intervals: Result<_> = items(value).iter().map(interval_of).collect();
                self.availability = Some(intervals.map_err(|cause| format!("availability: {cause}"))?);
            }
            return Ok(());
        };
        const MAP_NODE: usize = 600;
        meter.hold(if self.groups.contains_key(group) { 0 } else { 2 * MAP_NODE })?;
        let mut writer =
            Writer { body, members: self.groups.entry(group).or_default(), is_custom: group == CUSTOM, meter };
        if is_own {
            return writer.property(name, value, EVER);
        }
        for part in items(value) {
            let named = |cause| format!("{name}: {cause}");
            let interval = narrowed(part, EVER).map_err(named)?;
            for (member, value) in members_of(part).map_err(named)? {
                writer.member(member, value, interval).map_err(|cause| format!("{name}.{cause}"))?;
            }
        }
        Ok(())
    }
}

struct Writer<'a> {
    body: Body,
    members: &'a mut Members,
    is_custom: bool,
    meter: &'a Meter<'a>,
}

impl Writer<'_> {
    fn member(&mut self, name: &str, value: &Value, interval: Interval) -> Result<()> {
        match name {
            _ if self.is_custom => self.property(name, value, interval),
            "material" | "depthFailMaterial" => items(value)
                .iter()
                .try_for_each(|part| self.material(name, part, interval))
                .map_err(|cause| format!("{name}: {cause}")),
            "innerRadii"
            | "minimumClock"
            | "maximumClock"
            | "minimumCone"
            | "maximumCone"
            | "imageSubRegion"
            | "nodeTransformations"
            | "articulations" => Err(format!("{name} is not supported: remove it")),
            // These have no bearing on what is drawn here.
            "eyeOffset" | "alignedAxis" => Ok(()),
            _ => self.property(name, value, interval),
        }
    }

    fn material(&mut self, name: &str, value: &Value, outer: Interval) -> Result<()> {
        let interval = narrowed(value, outer)?;
        for (kind, settings) in members_of(value)? {
            let (_, members) = super::materials::KINDS
                .iter()
                .find(|known| known.0 == kind)
                .ok_or_else(|| format!("{} is not a type of material", excerpt(kind)))?;
            let last = self.members.get(name).and_then(|pieces| pieces.last());
            if interval == EVER
                && !last.is_some_and(|last| matches!(&last.datum, Datum::Text(text) if **text == **kind))
            {
                members.iter().for_each(|member| drop(self.members.remove(&format!("{name}.{member}"))));
            }
            self.add(name, datum::bare(&kind.as_str().into(), self.meter)?, interval, &Map::new())?;
            for (member, value) in members_of(settings)? {
                self.property(&format!("{name}.{member}"), value, interval)?;
            }
        }
        Ok(())
    }

    fn property(&mut self, name: &str, value: &Value, interval: Interval) -> Result<()> {
        let is_custom = self.is_custom;
        let is_written_out = |part: &Value| {
            part.as_object().is_some_and(|members| !is_custom || members.keys().any(|key| datum::is_typed(key)))
        };
        let written = if items(value).first().is_some_and(is_written_out) {
            items(value).iter().try_for_each(|part| self.piece(name, part, interval))
        } else if value.is_array() && !is_custom {
            self.piece(name, &Value::from_iter([("array", value.clone())]), interval)
        } else {
            self.add(name, datum::bare(value, self.meter)?, interval, &Map::new())
        };
        written.map_err(|cause| format!("{name}: {cause}"))
    }

    fn piece(&mut self, name: &str, value: &Value, outer: Interval) -> Result<()> {
        let (interval, members) =
            (narrowed(value, outer)?, value.as_object().ok_or("each interval must be an object")?);
        let epoch = members.get("epoch").and_then(Value::as_str).map(time::instant).transpose()?;
        let is_value =
            |(key, value): &(&String, &Value)| !datum::is_qualifier(key) && (*key != "delete" || **value == true);
        let datum = match members.iter().find(is_value) {
            Some((key, value)) => {
                datum::typed(self.body, if self.is_custom { "" } else { name }, key, value, epoch, self.meter)?
            }
            // It only changes how earlier samples are read.
            None => Datum::Sampled(Default::default()),
        };
        let is_place = matches!(datum, Datum::Numbers(_, 3 | 6) | Datum::Reference(_) | Datum::Absent)
            || matches!(&datum, Datum::Sampled(series) if matches!(series.width, 0 | 3 | 6));
        if name == "position" && !self.is_custom && !is_place {
            return Err(
                "must be cartographicDegrees, cartographicRadians, cartesian, cartesianVelocity or a reference".into(),
            );
        }
        self.add(name, datum, interval, members)
    }

    fn add(&mut self, name: &str, mut datum: Datum, interval: Interval, qualifiers: &Map<String, Value>) -> Result<()> {
        /// How far back samples look for those that they continue, so that many intervals stay cheap.
        const LOOK_BACK: usize = 64;
        self.meter.hold(2 * size_of::<Piece>() + name.len())?;
        let pieces = self.members.entry(name.into()).or_insert_with(|| Vec::with_capacity(1));
        let frame = qualifiers.get("referenceFrame").map(|frame| frame == "INERTIAL");
        let earlier = pieces.iter_mut().rev().take(LOOK_BACK).find(|piece| piece.interval == interval);
        if let Datum::Sampled(new) = &mut datum {
            if let Some(Piece { datum: Datum::Sampled(old), is_inertial, .. }) = earlier
                && (new.rows.is_empty() || new.width == old.width)
                && frame.is_none_or(|frame| frame == *is_inertial)
            {
                old.rows.append(&mut new.rows);
                old.set_rules(qualifiers);
                return Ok(());
            }
            if new.rows.is_empty() {
                return Ok(());
            }
            new.set_rules(qualifiers);
        }
        if interval == EVER {
            pieces.clear();
        }
        pieces.push(Piece { interval, datum, is_inertial: frame == Some(true) });
        Ok(())
    }
}
