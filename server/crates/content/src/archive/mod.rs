//! Web Mercator tiles in one file, PMTiles or MBTiles, as imagery or as terrain.

mod mbtiles;
mod pmtiles;

use std::ops::RangeInclusive;

use farglobe_fetch::{Body, LoadError, Location};
use farglobe_formats::{Bitmap, PmTiles};
use farglobe_geo::{Rectangle, TileId, Tiling};

use mbtiles::MbTiles;
use pmtiles::Directories;

use crate::{Loader, Recipe, Result, sqlite};

/// The format is known by the file's first bytes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OpenArchive(pub Location);

pub struct Archive {
    pub area: Rectangle,
    pub levels: RangeInclusive<u32>,
    /// Of its first tile.
    pub tile_width: u32,
    /// As it is written, which may be HTML.
    pub attribution: String,
    location: Location,
    format: Format,
}

enum Format {
    PmTiles(Directories),
    MbTiles(MbTiles),
}

/// What an archive says of itself.
struct Summary {
    /// In degrees.
    bounds: Option<[f64; 4]>,
    levels: RangeInclusive<u32>,
    attribution: String,
}

impl Recipe for OpenArchive {
    type Output = Archive;

    async fn load(&self, loader: &Loader) -> Result<Archive> {
        let location = self.0.clone();
        let head = loader.fetch_head(&location, PmTiles::HEAD_BYTES).await?.bytes;
        let (format, Summary { bounds, levels, attribution }) = if PmTiles::is_one(&head) {
            Directories::open(loader, &location, head).await.map(|(own, summary)| (Format::PmTiles(own), summary))?
        } else if head.starts_with(sqlite::MAGIC) {
            MbTiles::open(loader, &location).await.map(|(own, summary)| (Format::MbTiles(own), summary))?
        } else {
            return Err(LoadError::content(location, "is neither a PMTiles nor an MBTiles archive"));
        };
        let mut archive = Archive { area: area_of(bounds), levels, tile_width: 0, attribution, location, format };
        let first = archive.read(loader, None).await?;
        let first = first.ok_or_else(|| LoadError::content(&archive.location, "holds no tiles"))?;
        let (location, claim) = (archive.location.clone(), loader.claim.clone());
        let measure = move || match first.into_bytes(&claim)? {
            // A vector tile begins with its first layer. Not every archive says what it holds.
            bytes if bytes.starts_with(&[0x1a]) => Err(LoadError::content(location, PmTiles::VECTOR_TILES)),
            bytes => Bitmap::decode(&bytes, &claim)
                .map_err(|error| LoadError::content(location, format!("its first tile: {error}"))),
        };
        archive.tile_width = loader.compute(measure).await?.width;
        Ok(archive)
    }

    fn byte_size(archive: &Archive) -> usize {
        archive.attribution.len()
            + match &archive.format {
                Format::PmTiles(own) => own.byte_size(),
                Format::MbTiles(own) => own.byte_size(),
            }
    }
}

impl Archive {
    /// Its `type` as imagery.
    pub fn kind(&self) -> &'static str {
        if matches!(self.format, Format::PmTiles(_)) { "pmtiles" } else { "mbtiles" }
    }

    pub(crate) async fn tile(&self, loader: &Loader, tile: TileId) -> Result<Option<Body>> {
        self.read(loader, Some(tile)).await
    }

    /// With no `tile`, the first.
    async fn read(&self, loader: &Loader, tile: Option<TileId>) -> Result<Option<Body>> {
        let bytes = match &self.format {
            Format::PmTiles(own) => own.read(loader, tile).await?,
            Format::MbTiles(own) => own.read(loader, &self.location, tile).await?,
        };
        let name = |TileId { level, x, y }| self.location.entry(&format!("{level}/{x}/{y}"));
        Ok(Body::unless_empty(tile.map_or_else(|| self.location.clone(), name), bytes, loader.max_inflated_bytes()))
    }
}

/// Bounds that make no sense, as when a tool left them at 0 or wrote metres, stand for the whole map.
fn area_of(bounds: Option<[f64; 4]>) -> Rectangle {
    let whole = Tiling::WebMercator.extent();
    let in_degrees = bounds.filter(|edges| edges.iter().all(|edge| edge.abs() <= 181.0));
    let area = in_degrees.map_or(whole, |edges| Rectangle::from_degrees(edges.map(|edge| edge.clamp(-180.0, 180.0))));
    let area = Rectangle { south: area.south.max(whole.south), north: area.north.min(whole.north), ..area };
    if area.width() > 0.0 && area.height() > 0.0 { area } else { whole }
}
