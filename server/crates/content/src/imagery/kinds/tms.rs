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
    if let Some(other) = map.counted_from_one_tile()
        && let (false, true) = tokio::join!(has_tile(loader, &location, &map), has_tile(loader, &location, &other))
    {
        map = other;
    }
    Ok(ImagerySource {
        grid: Grid::quadtree(map.tiling, map.tile_width),
        area: map.area,
        levels: map.levels.clone(),
        credit: String::new(),
        pictures: Box::new(Tms { location, map }),
    })
}

/// So far east that the two ways of counting cannot both have it.
async fn has_tile(loader: &Loader, location: &Location, map: &TileMap) -> bool {
    let place = map.area.place(0.76, 0.51, 0.0);
    let spot = Rectangle { west: place.longitude, south: place.latitude, east: place.longitude, north: place.latitude };
    let tile = Grid::quadtree(map.tiling, map.tile_width).covering(&spot, *map.levels.end()).next();
    let Some(Ok(location)) = tile.map(|tile| location.join(&map.reference(tile))) else { return false };
    matches!(Picture::fetch(loader, &location).await, Ok(Some(_)))
}

impl Pictures for Tms {
    fn picture<'a>(&'a self, loader: &'a Loader, tile: TileId, _: Rectangle) -> Coming<'a> {
        Box::pin(async move { Picture::fetch(loader, &self.location.join(&self.map.reference(tile))?).await })
    }
}
