//! Tiles named by URL templates, from the scene or from TileJSON.

use farglobe_fetch::{LoadError, Location};
use farglobe_formats::service::{Crs, TileJson};
use farglobe_geo::{Grid, Rectangle, TileId, Tiling};
use farglobe_protocol::imagery::{MAX_LEVEL, Placeholder, Template, TileScheme, Xyz};

use crate::imagery::service::description;
use crate::imagery::source::{Coming, ImagerySource, Picture, Pictures};
use crate::{Loader, Result};

struct Tiles {
    base: Location,
    tiling: Tiling,
    /// Tiles are shared out among the templates and the subdomains, each always to the same one.
    templates: Vec<Template>,
    subdomains: Vec<String>,
    is_described: bool,
}

pub(super) fn open(loader: &Loader, base: &Location, xyz: &Xyz) -> Result<ImagerySource> {
    let template = Template::parse(&xyz.url).map_err(|cause| LoadError::content("url", cause))?;
    let tiling = if xyz.tiling == TileScheme::Geographic { Tiling::Geographic } else { Tiling::WebMercator };
    let (templates, subdomains) = (vec![template], xyz.subdomain_names());
    Tiles { base: base.clone(), tiling, templates, subdomains, is_described: false }.into_source(loader, xyz.tile_size)
}

pub(super) async fn open_described(loader: &Loader, location: &Location) -> Result<ImagerySource> {
    let described = description::<TileJson>(loader, location).await?;
    let (json, base) = (&described.said, described.location.base(location).clone());
    let templates = json.templates.iter().map(|url| Template::parse(url)).collect::<std::result::Result<_, _>>();
    let templates = templates.map_err(|cause| LoadError::content(location, format!("tiles: {cause}")))?;
    let tiles =
        Tiles { base, tiling: Tiling::WebMercator, templates, subdomains: vec!["a".into()], is_described: true };
    let source = tiles.into_source(loader, json.tile_width)?;
    let first = *source.levels.start().max(json.levels.start());
    let levels = first..=first.max(*json.levels.end());
    Ok(ImagerySource { area: json.area, levels, credit: json.credit.clone(), ..source })
}

impl Tiles {
    fn into_source(self, loader: &Loader, tile_width: u32) -> Result<ImagerySource> {
        // Absent tiles are normal, so a mistyped path would otherwise pass for an empty map.
        self.locate(TileId::ROOTS[0], &self.tiling.extent())?;
        if let Ok(fixed_part) = self.base.join(self.templates[0].beginning()) {
            loader.check_folder(&fixed_part.join(".")?)?;
        }
        Ok(ImagerySource {
            grid: Grid::quadtree(self.tiling, tile_width),
            area: self.tiling.extent(),
            // Level 0 has no quadkey.
            levels: u32::from(self.templates[0].has(Placeholder::Quadkey))..=MAX_LEVEL,
            credit: String::new(),
            pictures: Box::new(self),
        })
    }

    fn locate(&self, tile @ TileId { level, x, y }: TileId, extent: &Rectangle) -> Result<Location> {
        let turn = x as usize + y as usize;
        let value = |placeholder| match placeholder {
            Placeholder::Level => level.to_string(),
            Placeholder::Column => x.to_string(),
            Placeholder::Row => y.to_string(),
            Placeholder::RowFromSouth => tile.y_from_south().to_string(),
            Placeholder::Quadkey => {
                (0..level).rev().map(|bit| ((x >> bit & 1) + 2 * (y >> bit & 1)).to_string()).collect()
            }
            Placeholder::Bounds => Crs { tiling: self.tiling, is_latitude_first: false }.bbox(extent),
            Placeholder::Subdomain => self.subdomains[turn % self.subdomains.len()].clone(),
        };
        self.base.join(&self.templates[turn % self.templates.len()].fill(value))
    }
}

impl Pictures for Tiles {
    fn picture<'a>(&'a self, loader: &'a Loader, tile: TileId, extent: Rectangle) -> Coming<'a> {
        Box::pin(async move { Picture::fetch(loader, &self.locate(tile, &extent)?).await })
    }

    fn may_be_stretched(&self) -> bool {
        !self.is_described
    }
}
