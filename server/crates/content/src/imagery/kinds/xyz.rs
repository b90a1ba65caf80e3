//! Tiles named by a URL template.

use farglobe_fetch::Location;
use farglobe_geo::{Grid, Rectangle, TileId, Tiling};
use farglobe_protocol::imagery::{MAX_LEVEL, Xyz};

use crate::imagery::source::{Coming, ImagerySource, Picture, Pictures};
use crate::{Loader, Result};

struct Template {
    base: Location,
    url: String,
}

pub(super) fn open(loader: &Loader, base: &Location, Xyz { url }: &Xyz) -> Result<ImagerySource> {
    let template = Template { base: base.clone(), url: url.clone() };
    // Absent tiles are normal, so a mistyped path would otherwise pass for an empty map.
    template.locate(TileId::ROOTS[0])?;
    if let Ok(fixed_part) = base.join(&url[..url.find('{').unwrap_or(0)]) {
        loader.check_folder(&fixed_part.join(".")?)?;
    }
    Ok(ImagerySource {
        grid: Grid::quadtree(Tiling::WebMercator, 256),
        area: Tiling::WebMercator.extent(),
        levels: 0..=MAX_LEVEL,
        credit: String::new(),
        pictures: Box::new(template),
    })
}

impl Template {
    fn locate(&self, TileId { level, x, y }: TileId) -> Result<Location> {
        let url = self.url.replace("{z}", &level.to_string());
        self.base.join(&url.replace("{x}", &x.to_string()).replace("{y}", &y.to_string()))
    }
}

impl Pictures for Template {
    fn picture<'a>(&'a self, loader: &'a Loader, tile: TileId, _: Rectangle) -> Coming<'a> {
        Box::pin(async move { Picture::fetch(loader, &self.locate(tile)?).await })
    }
}
