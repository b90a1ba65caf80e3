//! The Tile Map Service.

use farglobe_fetch::Location;
use farglobe_formats::TileMap;
use farglobe_geo::{Grid, Rectangle, TileId};

use crate::imagery::source::{Coming, ImagerySource, Picture, Pictures};
use crate::{Loader, Result};

struct Tms {
    location: Location,
    map: TileMap,
}

/// `location` is a `tilemapresource.xml`, or its folder.
pub(super) async fn open(loader: &Loader, location: &Location) -> Result<ImagerySource> {
    let body = loader.fetch_required(&location.or_file_inside("tilemapresource.xml", ".xml")).await?;
    let location = body.location().clone();
    let mut map = loader.decode(body, |bytes| TileMap::parse(&bytes)).await?;
    if let Some(other) = map.counted_from_one_tile() {
        let probe = |map, level| has_tile(loader, &location, map, level);
        let (last, others_last) = (*map.levels.end(), *other.levels.end());
        // A coarse tile too, since a set may have its finest in some places only.
        if tokio::join!(probe(&map, last), probe(&other, others_last)) == (Some(false), Some(true))
            && probe(&map, last.div_ceil(2).max(*map.levels.start())).await == Some(false)
        {
            map = other;
        }
    }
    Ok(ImagerySource {
        grid: Grid::quadtree(map.tiling, map.tile_width),
        area: map.area,
        levels: map.levels.clone(),
        credit: String::new(),
        pictures: Box::new(Tms { location, map }),
    })
}

/// So far east that a set which counts from one tile has no file of that name. `None` if the source fails to say.
async fn has_tile(loader: &Loader, location: &Location, map: &TileMap, level: u32) -> Option<bool> {
    let place = map.area.place(0.76, 0.51, 0.0);
    let spot = Rectangle { west: place.longitude, south: place.latitude, east: place.longitude, north: place.latitude };
    let tile = Grid::quadtree(map.tiling, map.tile_width).covering(&spot, level).next()?;
    Some(Picture::fetch(loader, &location.join(&map.reference(tile)).ok()?).await.ok()?.is_some())
}

impl Pictures for Tms {
    fn picture<'a>(&'a self, loader: &'a Loader, tile: TileId, _: Rectangle) -> Coming<'a> {
        Box::pin(async move { Picture::fetch(loader, &self.location.join(&self.map.reference(tile))?).await })
    }
}
