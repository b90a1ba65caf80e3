//! GeoJSON, TopoJSON, KML and CZML, read into the scene's own objects. No I/O and no GPU. Where a specification is
//! silent, CesiumJS is followed.

mod czml;
mod entity;
mod geojson;
mod json;
mod kml;
mod meter;
mod places;
mod settings;
mod shapes;
mod time;

use farglobe_geo::Body;
use farglobe_memory::Claim;
use farglobe_protocol::object::{FeatureStyle, Vector, VectorFormat};

pub use crate::entity::{Changing, Entity};
use crate::meter::Meter;
use crate::settings::Settings;

type Result<T> = std::result::Result<T, String>;

/// A file as it was read, before any of the scene's settings.
#[derive(Debug, Default)]
pub struct Document {
    /// GeoJSON's, whose look the scene decides.
    features: Vec<geojson::Feature>,
    /// Those of the formats that decide their own look.
    entities: Vec<Entity>,
    links: Vec<Link>,
    span: Option<[f64; 2]>,
    byte_size: usize,
}

/// To a further file.
#[derive(Debug)]
pub struct Link {
    pub url: String,
    /// For whatever in that file has no time of its own.
    pub availability: Option<std::sync::Arc<[[farglobe_protocol::Time; 2]]>>,
}

impl Document {
    /// The error names the feature, packet or line, and the cause. KML is its XML text, not a KMZ.
    pub fn parse(format: VectorFormat, body: Body, bytes: &[u8], claim: &Claim) -> Result<Self> {
        let meter = Meter::new(claim);
        let document = match format {
            VectorFormat::Geojson => geojson::read(&meter.decode(bytes)?, &meter),
            VectorFormat::Kml => kml::read(bytes, &meter),
            VectorFormat::Czml => czml::read(body, &meter.decode(bytes)?, &meter),
        }?;
        Ok(Self { byte_size: size_of::<Self>() + meter.kept(), ..document })
    }

    /// The URLs of the visible KML NetworkLinks, as written.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// A CZML document's clock, or else the span of time that the data covers, in Unix seconds.
    pub fn span(&self) -> Option<[f64; 2]> {
        self.span
    }

    pub fn byte_size(&self) -> usize {
        self.byte_size
    }

    /// Applies the scene's settings, except `url`, `data` and `cluster`. What draws nothing gives no entity.
    pub fn entities(&self, vector: &Vector, style: &FeatureStyle, claim: &Claim) -> Result<Vec<Entity>> {
        let (meter, settings) = (Meter::new(claim), Settings::of(vector));
        let count = self.features.len() + self.entities.len();
        meter.keep(count * size_of::<Entity>())?;
        let mut entities = Vec::with_capacity(count);
        let stylist = geojson::Stylist::new(style, settings, &meter);
        for feature in &self.features {
            entities.extend(stylist.entity(feature)?);
        }
        for entity in &self.entities {
            meter.keep(entity.objects.iter().map(entity::object_size).sum())?;
            entities.push(entity.with(settings));
        }
        Ok(entities)
    }
}

/// Enough of a file's text to recognise it in an error.
fn excerpt(text: &str) -> String {
    format!("{:?}", String::from_iter(text.chars().take(80)))
}
