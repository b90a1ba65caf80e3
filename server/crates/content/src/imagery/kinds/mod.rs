//! The kinds of source, a file for each.

mod arcgis;
mod archive;
mod builtin;
mod geotiff;
mod single;
mod tms;
mod wms;
mod wmts;
mod xyz;

pub use builtin::BASE_MAP_CREDIT;

use std::sync::Arc;

use farglobe_fetch::Location;
use farglobe_geo::{Body, Rectangle};
use farglobe_protocol::imagery::{Imagery, Kind};

use super::ImagerySource;
use crate::{Loader, Recipe, Result};

/// Holds none of a layer's settings, so that changing those fetches nothing again.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OpenImagery {
    base: Location,
    kind: Arc<Kind>,
    /// Of a picture that does not say where it lies.
    placement: Rectangle,
    /// Of a source that follows the clock.
    time: Option<String>,
    /// Of the built-in map.
    body: Body,
}

impl OpenImagery {
    pub fn new(base: &Location, Imagery { kind, settings }: &Imagery) -> Self {
        let bounds = settings.rectangle.filter(|_| matches!(**kind, Kind::Single(_)));
        Self {
            base: base.for_template(kind.url().unwrap_or_default()).with_headers(settings.headers.pairs()),
            kind: kind.clone(),
            placement: bounds.map_or(Rectangle::WORLD, |bounds| Rectangle::from_degrees(bounds.0)),
            time: None,
            body: Body::Earth,
        }
    }

    pub fn on(self, body: Body) -> Self {
        if matches!(*self.kind, Kind::Builtin(_)) { Self { body, ..self } } else { self }
    }

    pub fn at(self, time: String) -> Self {
        Self { time: Some(time), ..self }
    }
}

impl Recipe for OpenImagery {
    type Output = ImagerySource;

    async fn load(&self, loader: &Loader) -> Result<ImagerySource> {
        let base = &self.base;
        match &*self.kind {
            Kind::Builtin(_) => builtin::open(loader, self.body).await,
            Kind::Tms(at) => tms::open(loader, &base.join(&at.url)?).await,
            Kind::Xyz(members) => xyz::open(loader, base, members),
            Kind::Single(at) => single::open(loader, &base.join(&at.url)?, self.placement).await,
            Kind::TileJson(at) => xyz::open_described(loader, &base.join(&at.url)?).await,
            Kind::Wms(members) => wms::open(loader, base, members, self.time.as_deref()).await,
            Kind::Wmts(members) => wmts::open(loader, base, members, self.time.as_deref()).await,
            Kind::ArcGis(members) => arcgis::open(loader, base, members).await,
            Kind::PmTiles(at) | Kind::MbTiles(at) => archive::open(loader, base.join(&at.url)?).await,
            Kind::GeoTiff(members) => geotiff::open(loader, base.join(&members.url)?, members).await,
        }
    }

    fn byte_size(source: &ImagerySource) -> usize {
        source.pictures.byte_size()
    }
}
