//! The capabilities of a Web Map Service, 1.1.1 or 1.3.0.

use std::sync::Arc;

use farglobe_geo::Rectangle;
use farglobe_memory::Claim;

use super::{Crs, Description, Times, capabilities};
use crate::xml::Element;
use crate::{Result, ensure, invalid};

#[derive(Debug)]
pub struct WmsCapabilities {
    pub version: String,
    pub title: String,
    pub map_url: Option<String>,
    pub formats: Vec<String>,
    /// Those with a name, each before its children.
    pub layers: Vec<WmsLayer>,
}

/// With all that it inherits, which is shared: a root may name thousands of systems, for thousands of layers.
#[derive(Debug, Clone, Default)]
pub struct WmsLayer {
    pub name: String,
    pub area: Option<Rectangle>,
    /// Those that can be drawn, as the service spells them.
    pub systems: Arc<[String]>,
    /// A few of the rest.
    pub other_systems: Arc<[String]>,
    pub credit: Arc<str>,
    pub times: Arc<Times>,
}

/// More than there are ways to spell the systems that can be drawn.
const MAX_SYSTEMS: usize = 40;

impl Description for WmsCapabilities {
    fn parse(bytes: &[u8], claim: &Claim) -> Result<Self> {
        let root = capabilities(bytes, claim, "WMS", &["WMS_Capabilities", "WMT_MS_Capabilities"])?;
        let get_map = root.at("Capability/Request/GetMap").ok_or_else(|| invalid!("offers no GetMap"))?;
        let mut layers = Vec::new();
        for top in root.all("Capability").flat_map(|capability| capability.all("Layer")) {
            gather(top, &WmsLayer::default(), &mut layers, claim)?;
        }
        ensure!(!layers.is_empty(), "has no layer with a name");
        let usual = if &*root.name == "WMS_Capabilities" { "1.3.0" } else { "1.1.1" };
        Ok(Self {
            version: root.attribute("version").unwrap_or(usual).trim().into(),
            title: root.at("Service/Title").map_or("", Element::text).into(),
            map_url: get_map.at("DCPType/HTTP/Get/OnlineResource").and_then(Element::link).map(Into::into),
            formats: get_map.texts_of("Format").map(Into::into).collect(),
            layers,
        })
    }
}

fn gather(element: &Element, parent: &WmsLayer, layers: &mut Vec<WmsLayer>, claim: &Claim) -> Result<()> {
    let systems = |inherited: &Arc<[String]>, are_drawn: bool| {
        let own = element.texts_of("CRS").chain(element.texts_of("SRS")).flat_map(str::split_whitespace);
        let is_new = |name: &&str| name.len() < 80 && !inherited.iter().any(|known| known == name);
        let mut own = own.filter(is_new).filter(|name| Crs::named(name).is_some() == are_drawn).peekable();
        if own.peek().is_none() {
            return Ok(inherited.clone());
        }
        let all: Arc<[String]> = inherited.iter().cloned().chain(own.map(Into::into)).take(MAX_SYSTEMS).collect();
        claim.grow(all.len() * 104).map(|()| all)
    };
    let is_time = |element: &&Element| element.attribute("name").is_some_and(|name| name.eq_ignore_ascii_case("time"));
    let time = element.all("Extent").chain(element.all("Dimension")).find(is_time);
    let layer = WmsLayer {
        name: element.text_of("Name").unwrap_or_default().into(),
        area: area_of(element).or(parent.area),
        systems: systems(&parent.systems, true)?,
        other_systems: systems(&parent.other_systems, false)?,
        credit: element.at("Attribution/Title").map_or(parent.credit.clone(), |title| title.text().into()),
        times: time.map_or(parent.times.clone(), |time| Times::parse([time.text()].into_iter()).into()),
    };
    layers.extend((!layer.name.is_empty()).then(|| layer.clone()));
    element.all("Layer").try_for_each(|child| gather(child, &layer, layers, claim))
}

fn area_of(layer: &Element) -> Option<Rectangle> {
    let [west, south, east, north] = match layer.child("EX_GeographicBoundingBox") {
        Some(bounds) => ["westBoundLongitude", "southBoundLatitude", "eastBoundLongitude", "northBoundLatitude"]
            .map(|name| bounds.number_of(name)),
        None => {
            let bounds = layer.child("LatLonBoundingBox")?;
            ["minx", "miny", "maxx", "maxy"].map(|name| bounds.attribute(name)?.trim().parse().ok())
        }
    };
    Crs::DEGREES.area([west?, south?, east?, north?])
}
