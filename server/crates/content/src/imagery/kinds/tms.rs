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
    let map = loader.decode(body, |bytes| TileMap::parse(&bytes)).await?;
    Ok(ImagerySource {
        grid: Grid::quadtree(map.tiling, map.tile_width),
        area: map.area,
        levels: map.levels.clone(),
        credit: String::new(),
        pictures: Box::new(Tms { location, map }),
    })
}

impl Pictures for Tms {
    fn picture<'a>(&'a self, loader: &'a Loader, tile: TileId, _: Rectangle) -> Coming<'a> {
        Box::pin(async move { Picture::fetch(loader, &self.location.join(&self.map.reference(tile))?).await })
    }
}
