//! ArcGIS map and image services: their cached tiles if those can be drawn, and otherwise exported pictures.

use farglobe_fetch::{LoadError, Location};
use farglobe_formats::service::{ArcGisService, Crs};
use farglobe_geo::{Grid, Rectangle, TileId, Tiling};
use farglobe_protocol::imagery::ArcGis;

use crate::imagery::service::{ARCGIS_PARAMETERS, Address, asking};
use crate::imagery::source::{Coming, ImagerySource, Picture, Pictures};
use crate::{Loader, Result};

enum Service {
    /// The folder of tiles, and each level's name.
    Cached(Location, Vec<String>),
    /// A request that lacks only its box.
    Exported(Location),
}

pub(super) async fn open(loader: &Loader, base: &Location, ArcGis { url, layers }: &ArcGis) -> Result<ImagerySource> {
    let address = Address::new(loader, base, url, ARCGIS_PARAMETERS)?;
    let described = address.as_json::<ArcGisService>(loader).await?;
    let (offer, endpoint) = (&described.said, address.endpoint);
    let below = |name| endpoint.or_file_inside(name, "/tile/");
    let (grid, service) = match (offer.cache.as_ref().filter(|_| layers.is_none()), offer.export) {
        (Some(Ok(set)), _) => (set.grid.clone(), Service::Cached(below("tile"), set.names.clone())),
        (_, Some(operation)) => {
            let shown = layers.as_ref().map(|ids| format!("show:{ids}"));
            let mut parameters = vec![("f", "image"), ("bboxSR", "4326"), ("imageSR", "4326"), ("size", "256,256")];
            parameters.extend([("format", "png32"), ("transparent", "true")]);
            parameters.extend(shown.as_deref().map(|shown| ("layers", shown)));
            (Grid::quadtree(Tiling::Geographic, 256), Service::Exported(asking(&below(operation), &parameters)?))
        }
        (Some(Err(error)), None) => return Err(LoadError::content(&endpoint, error)),
        (None, None) => {
            return Err(LoadError::content(&endpoint, "has only cached tiles, so its layers cannot be chosen"));
        }
    };
    let reach = grid.extent(0).clamp(&grid.tiling.extent());
    Ok(ImagerySource {
        area: offer.area.and_then(|area| area.overlap(&reach)).unwrap_or(reach),
        levels: 0..=grid.levels.len() as u32 - 1,
        grid,
        credit: offer.credit.clone(),
        pictures: Box::new(service),
    })
}

impl Pictures for Service {
    fn picture<'a>(&'a self, loader: &'a Loader, TileId { level, x, y }: TileId, extent: Rectangle) -> Coming<'a> {
        let location = match self {
            // Otherwise a tile that is lacking comes as a picture that says so.
            Self::Cached(tiles, names) => {
                tiles.join(&format!("tile/{}/{y}/{x}?blankTile=false", names[level as usize]))
            }
            Self::Exported(request) => asking(request, &[("bbox", &Crs::DEGREES.bbox(&extent))]),
        };
        Box::pin(async move { Picture::fetch(loader, &location?).await })
    }

    fn may_be_stretched(&self) -> bool {
        false
    }
}
