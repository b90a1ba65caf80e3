//! GeoJSON, TopoJSON, KML and CZML, as objects.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use farglobe_draw::FigureRef;
use farglobe_fetch::{LoadError, Location};
use farglobe_geo::{Body, Map, Projection};
use farglobe_memory::Claim;
use farglobe_protocol::object::{FeatureStyle, Vector, VectorFormat};
use farglobe_vector::{Document, Entity};
use glam::DAffine3;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{ContentAt, Loader, Recipe, Result};

/// That one object loads through network links, its own included.
const MAX_DOCUMENTS: usize = 1000;

/// What is worked out for an object when a view first needs it, and lasts as long as the object does.
#[derive(Default)]
pub struct Prepared {
    /// On the Earth's globe, and on its geographic map.
    usual: Pair,
    /// On Web Mercator and for rolling; then both pairs for each other body. Few scenes need the room.
    rare: OnceLock<Box<[OnceLock<Box<Pair>>; 5]>>,
    pub layer: OnceLock<Settings>,
}

type Pair = [Projected; 2];

#[derive(Default)]
pub struct Projected {
    /// As it is, and as a drape. Those for a rolled map have yet to be bent.
    pub figures: [OnceLock<FigureRef>; 2],
    /// From its own axes to the world. None lasts on a rolled map.
    pub frame: OnceLock<Box<DAffine3>>,
}

impl Prepared {
    #[inline]
    pub fn on(&self, projection: Projection) -> &Projected {
        self.already_on(projection).unwrap_or_else(|| {
            self.rare.get_or_init(Box::default)[slot_of(projection) / 2 - 1].get_or_init(Box::default);
            self.on(projection)
        })
    }

    /// As `on`, but it makes no room.
    #[inline]
    pub fn already_on(&self, projection: Projection) -> Option<&Projected> {
        let slot = slot_of(projection);
        Some(if slot < 2 { &self.usual[slot] } else { &self.rare.get()?[slot / 2 - 1].get()?[slot % 2] })
    }
}

#[inline]
fn slot_of(projection: Projection) -> usize {
    let shape = match projection {
        Projection::Globe(_) => 0,
        Projection::Flat(_, Map::Geographic) => 1,
        Projection::Flat(_, Map::WebMercator) => 2,
        Projection::Rolled(_) => 3,
    };
    4 * projection.body() as usize + shape
}

/// A vector object's members, with a digest to know them by.
#[derive(Clone)]
pub struct Settings(Arc<(VectorFormat, Vector, FeatureStyle, [u8; 32])>);

impl Settings {
    pub fn new(format: VectorFormat, vector: &Vector, style: &FeatureStyle) -> Self {
        let members = format!("{format:?} {:?} {style:?}", Vector { data: None, cluster: None, ..vector.clone() });
        let digest =
            Sha256::new().chain_update(members).chain_update(vector.data.as_deref().map(text_of).unwrap_or_default());
        Self(Arc::new((format, vector.clone(), style.clone(), digest.finalize().into())))
    }
}

fn text_of(data: &Value) -> String {
    data.as_str().map_or_else(|| data.to_string(), Into::into)
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        self.0.3 == other.0.3
    }
}

impl Eq for Settings {}

impl Hash for Settings {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.3.hash(state);
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct LayerOf {
    pub base: Location,
    pub settings: Settings,
    pub body: Body,
}

#[derive(Default)]
pub struct VectorLayer {
    pub sheets: Vec<Sheet>,
    /// The Unix seconds that its data covers.
    pub span: Option<[f64; 2]>,
}

/// What came from one file.
pub struct Sheet {
    pub base: Location,
    pub entities: Vec<Entity>,
    /// For each object of each entity in turn.
    pub prepared: Vec<Prepared>,
}

/// Whether it names an upload that is not there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct IsYetToCome(pub ContentAt);

impl Recipe for IsYetToCome {
    type Output = bool;

    async fn load(&self, loader: &Loader) -> Result<bool> {
        let ContentAt { base, reference, .. } = &self.0;
        // A session that is only now being made has no folder for them yet.
        let Ok(location) = base.join(reference) else { return Ok(reference.trim_start().starts_with("upload:")) };
        Ok(location.is_upload() && !matches!(loader.fetch(&location, "*/*").await, Ok(Some(_))))
    }

    fn byte_size(_: &bool) -> usize {
        0
    }
}

/// Apart from its settings, so that restyling reads nothing again.
#[derive(Clone, PartialEq, Eq, Hash)]
struct DocumentAt(ContentAt, VectorFormat, Body);

impl Recipe for DocumentAt {
    type Output = (Arc<Document>, Location);

    async fn load(&self, loader: &Loader) -> Result<Self::Output> {
        let Self(_, format, body) = *self;
        let parse = move |bytes: bytes::Bytes, claim: &Claim| match bytes.starts_with(b"PK") {
            true => Err("is a ZIP file; the URL of a KMZ must end in .kmz".into()),
            false => Document::parse(format, body, &bytes, claim).map(Arc::new),
        };
        self.0.open(loader, parse).await
    }

    fn byte_size((document, _): &Self::Output) -> usize {
        document.byte_size()
    }
}

impl Recipe for LayerOf {
    type Output = VectorLayer;

    async fn load(&self, loader: &Loader) -> Result<VectorLayer> {
        let ((format, vector, ..), body) = (&*self.settings.0, self.body);
        let (mut layer, mut seen) = (VectorLayer::default(), Vec::new());
        let mut files =
            VecDeque::from([(vector.url.as_deref().map(|url| ContentAt::of_file(&self.base, url)).transpose()?, None)]);
        while let Some((file, availability)) = files.pop_front() {
            let fault = |cause: String| {
                file.as_ref().map_or_else(|| LoadError::content("data", &cause), |file| file.fault(&cause))
            };
            let (settings, claim) = (self.settings.clone(), loader.claim.clone());
            let (document, base) = match &file {
                Some(file) => Arc::unwrap_or_clone(loader.need(DocumentAt(file.clone(), *format, body)).await?),
                None => {
                    let (format, data, claim) = (*format, vector.data.clone().unwrap_or_default(), claim.clone());
                    let parsed = loader
                        .compute(move || Ok(Document::parse(format, body, text_of(&data).as_bytes(), &claim)))
                        .await?;
                    (Arc::new(parsed.map_err(fault)?), self.base.clone())
                }
            };
            seen.push((file.clone(), availability.clone()));
            for link in document.links() {
                let linked =
                    (Some(ContentAt::of_file(&base, &link.url)?), link.availability.clone().or(availability.clone()));
                if seen.len() + files.len() == MAX_DOCUMENTS {
                    return Err(fault(format!("leads to over {MAX_DOCUMENTS} network links")));
                }
                files.extend((!seen.contains(&linked) && !files.contains(&linked)).then_some(linked));
            }
            layer.span = layer.span.into_iter().chain(document.span()).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
            let make = move || {
                let mut entities = document.entities(&settings.0.1, &settings.0.2, &claim)?;
                for object in entities.iter_mut().flat_map(|entity| &mut entity.objects) {
                    object.common.availability = object.common.availability.take().or(availability.clone());
                }
                let count: usize = entities.iter().map(|entity| entity.objects.len()).sum();
                claim.grow(count * size_of::<Prepared>()).map_err(|full| full.to_string())?;
                Ok(Sheet { base, entities, prepared: std::iter::repeat_with(Prepared::default).take(count).collect() })
            };
            layer.sheets.push(loader.compute(move || Ok(make())).await?.map_err(fault)?);
        }
        Ok(layer)
    }

    fn byte_size(layer: &VectorLayer) -> usize {
        let size = |sheet: &Sheet| {
            size_of_val(&sheet.prepared[..]) + sheet.entities.iter().map(Entity::byte_size).sum::<usize>()
        };
        layer.sheets.iter().map(size).sum()
    }
}
