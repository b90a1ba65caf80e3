//! Tiles in a PMTiles or an MBTiles file.

use std::sync::Arc;

use farglobe_fetch::Location;
use farglobe_formats::service::plain_text;
use farglobe_geo::{Grid, Rectangle, TileId, Tiling};

use crate::imagery::source::{Coming, ImagerySource, Picture, Pictures};
use crate::{Archive, Loader, OpenArchive, Result};

pub(super) async fn open(loader: &Loader, location: Location) -> Result<ImagerySource> {
    let archive = loader.need(OpenArchive(location)).await?;
    Ok(ImagerySource {
        // A first tile that is blank may be a single pixel.
        grid: Grid::quadtree(Tiling::WebMercator, archive.tile_width.max(256)),
        area: archive.area,
        levels: archive.levels.clone(),
        credit: plain_text(&archive.attribution),
        pictures: Box::new(archive),
    })
}

impl Pictures for Arc<Archive> {
    fn picture<'a>(&'a self, loader: &'a Loader, tile: TileId, _: Rectangle) -> Coming<'a> {
        Box::pin(async move {
            let Some(body) = self.tile(loader, tile).await? else { return Ok(None) };
            Picture::checked(loader, body).await.map(Some)
        })
    }

    fn may_be_stretched(&self) -> bool {
        false
    }
}
