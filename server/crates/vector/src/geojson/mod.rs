//! GeoJSON and TopoJSON. Members come in any order, so each is left as text until its object's type is known.

mod geometry;
mod labelling;
mod stylist;
mod topology;

use std::borrow::Cow;
use std::sync::Arc;

use farglobe_memory::parsed_size;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use self::geometry::{Part, Shaper};
pub use self::stylist::Stylist;
use self::topology::Topology;
use crate::entity::map_size;
use crate::meter::Meter;
use crate::places::REPROJECT;
use crate::{Document, Result, excerpt, json};

const MAX_NESTING: usize = 32;

/// Longitude and latitude on WGS84, or on a datum within two metres of it.
const GEOGRAPHIC_CODES: [&str; 15] = [
    "CRS84", "CRS84h", "CRS83", "4326", "4979", "4269", "4258", "4283", "7844", "4617", "4674", "4490", "4612", "6668",
    "4167",
];

#[derive(Debug)]
pub struct Feature {
    /// From 1, in the file's order.
    number: usize,
    id: Option<Arc<str>>,
    properties: Option<Arc<Map<String, Value>>>,
    parts: Box<[Part]>,
}

fn blame(number: usize, id: Option<&str>, cause: impl std::fmt::Display) -> String {
    format!("feature {number}{}: {cause}", id.map(|id| format!(" (id {})", excerpt(id))).unwrap_or_default())
}

/// An object of any type.
#[derive(Deserialize)]
struct Node<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Cow<'a, str>>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    crs: Option<&'a RawValue>,
    properties: Option<&'a RawValue>,
    features: Option<&'a RawValue>,
    geometry: Option<&'a RawValue>,
    geometries: Option<&'a RawValue>,
    coordinates: Option<&'a RawValue>,
    objects: Option<&'a RawValue>,
    arcs: Option<&'a RawValue>,
    transform: Option<&'a RawValue>,
}

impl<'a> Node<'a> {
    fn read(raw: &'a RawValue, depth: usize, meter: &Meter) -> Result<Self> {
        if depth > MAX_NESTING {
            return Err(format!("collections are nested more than {MAX_NESTING} deep"));
        }
        if !raw.get().starts_with('{') {
            return Err(format!("{} is not a GeoJSON object", excerpt(raw.get())));
        }
        let node: Self = json::read(raw, "its members")?;
        if let Some(crs) = node.crs {
            meter.scratch(parsed_size(crs.get().as_bytes()))?;
            check_crs(&json::read(crs, "crs")?)?;
        }
        Ok(node)
    }

    fn is(&self, kind: &str) -> bool {
        self.kind.as_deref() == Some(kind)
    }
}

fn check_crs(crs: &Value) -> Result<()> {
    let named = ["name", "code", "href"].iter().find_map(|member| crs["properties"].get(member)).unwrap_or(crs);
    let name = named.as_str().map_or_else(|| named.to_string(), str::to_owned);
    if name.split(|c: char| !c.is_alphanumeric()).any(|word| GEOGRAPHIC_CODES.contains(&word)) {
        return Ok(());
    }
    Err(format!("the crs {} is projected, or on another datum: {REPROJECT}", excerpt(&name)))
}

pub fn read(text: &str, meter: &Meter) -> Result<Document> {
    let mut reader = Reader { meter, features: Vec::new(), count: 0 };
    json::each_root(text, |root| reader.any(root, None, 0))?;
    reader.features.shrink_to_fit();
    Ok(Document { features: reader.features, ..Document::default() })
}

struct Reader<'m> {
    meter: &'m Meter<'m>,
    features: Vec<Feature>,
    count: usize,
}

impl Reader<'_> {
    fn any(&mut self, raw: &RawValue, topology: Option<&Topology>, depth: usize) -> Result<()> {
        let node = Node::read(raw, depth, self.meter)
            .map_err(|cause| if depth + self.count == 0 { cause } else { blame(self.count + 1, None, cause) })?;
        if node.is("FeatureCollection") {
            let features = node.features.ok_or("a FeatureCollection needs features")?;
            json::each(features, "features", |feature| self.any(feature, None, depth + 1))
        } else if node.is("Topology") {
            let objects = node.objects.ok_or("a Topology needs objects")?;
            let topology = Topology::read(&node, self.meter)?;
            let objects = json::members(objects, "objects", self.meter)?;
            objects.into_iter().try_for_each(|object| self.layer(object, &topology, depth + 1))
        } else {
            self.feature(&node, topology, depth)
        }
    }

    /// In a topology's outermost collections, each geometry is a feature.
    fn layer(&mut self, raw: &RawValue, topology: &Topology, depth: usize) -> Result<()> {
        let node = Node::read(raw, depth, self.meter)?;
        match node.geometries.filter(|_| node.is("GeometryCollection")) {
            Some(all) => json::each(all, "geometries", |one| self.any(one, Some(topology), depth + 1)),
            None => self.feature(&node, Some(topology), depth),
        }
    }

    fn feature(&mut self, node: &Node, topology: Option<&Topology>, depth: usize) -> Result<()> {
        self.count += 1;
        let id = node.id.map(|id| json::read::<String>(id, "id").map_or_else(|_| id.get().into(), Arc::<str>::from));
        let mut read = || {
            let mut shaper = Shaper { meter: self.meter, topology, parts: Vec::new() };
            if node.is("Feature") {
                node.geometry.map_or(Ok(()), |geometry| shaper.add_raw(geometry, depth + 1))?;
            } else {
                shaper.add(node, depth)?;
            }
            if !shaper.parts.is_empty() {
                self.meter.keep(2 * size_of::<Feature>() + id.as_deref().map_or(0, str::len))?;
                let properties = properties(node, self.meter)?;
                self.features.push(Feature {
                    number: self.count,
                    id: id.clone(),
                    properties,
                    parts: shaper.parts.into(),
                });
            }
            Ok(())
        };
        read().map_err(|cause: String| blame(self.count, id.as_deref(), cause))
    }
}

fn properties(node: &Node, meter: &Meter) -> Result<Option<Arc<Map<String, Value>>>> {
    // PHP writes an empty object as an array.
    let Some(raw) = node.properties.filter(|raw| raw.get() != "[]") else { return Ok(None) };
    meter.scratch(parsed_size(raw.get().as_bytes()))?;
    let map: Map<String, Value> = json::read(raw, "properties")?;
    meter.keep(map_size(&map))?;
    Ok((!map.is_empty()).then(|| Arc::new(map)))
}
