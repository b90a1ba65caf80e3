//! The Web Map Tile Service.

use std::sync::Arc;

use farglobe_fetch::{LoadError, Location};
use farglobe_formats::service::{MatrixSet, Times, WmtsCapabilities, WmtsLayer, best_format, listed};
use farglobe_geo::{Rectangle, TileId, Tiling};
use farglobe_protocol::imagery::{SCENE_TIME, Wmts};

use crate::imagery::service::{Address, WMTS_PARAMETERS, asking, escaped};
use crate::imagery::source::{Coming, ImagerySource, Picture, Pictures};
use crate::{Loader, Result};

/// The exception for a tile beyond a layer's limits, which comes with status 400: its code, and servers' words for it.
const OUT_OF_RANGE: [&[&str]; 4] = [
    &["TileOutOfRange"],
    &["Row ", "is out of range"],
    &["Column ", "is out of range"],
    &["tile is outside the bounding box"],
];

type Chosen<T> = std::result::Result<T, String>;

struct Tiles {
    endpoint: Location,
    /// `None` for key-value pairs.
    template: Option<String>,
    /// All but those of the tile itself.
    values: Vec<(String, String)>,
    /// Each level's name, and its first and last column and row.
    matrices: Vec<(String, [u32; 4])>,
    times: Arc<Times>,
}

pub(super) async fn open(loader: &Loader, base: &Location, wmts: &Wmts, clock: Option<&str>) -> Result<ImagerySource> {
    let address = Address::new(loader, base, &wmts.url, WMTS_PARAMETERS)?;
    let described = address.capabilities::<WmtsCapabilities>(loader, "WMTS", "1.0.0").await?;
    let offer = &described.said;
    let fault = |cause| LoadError::content(&address.endpoint, cause);
    let name = wmts.layer.as_deref().or(address.given("layer"));
    let layer = &offer.layers[one_of("layer", name, offer.layers.iter().map(|layer| &*layer.name)).map_err(fault)?];
    let fault = |cause| fault(format!("layer {:?}: {cause}", layer.name));
    let link = matrix_set(offer, layer, wmts.tile_matrix_set.as_deref().or(address.given("tilematrixset")));
    let (link, set) = link.map_err(fault)?;
    let (set_name, limits) = &layer.sets[link];

    let style = wmts.style.as_deref().or(address.given("style"));
    let style = style.or(layer.styles.first().map(String::as_str)).unwrap_or("default");
    let format = format_of(layer, wmts.format.as_deref().or(address.given("format"))).map_err(fault)?;
    let time = clock.or(wmts.time.as_deref()).or(address.given("time")).filter(|&time| time != SCENE_TIME);
    let values = [("LAYER", &*layer.name), ("STYLE", style), ("FORMAT", format), ("TILEMATRIXSET", set_name)];
    let values = values.into_iter().chain(dimensions(layer, wmts, time).map_err(fault)?);

    // Pairs go to the address that has answered, and so keep its key. A template may name another host.
    let template = layer.templates.iter().find(|template| template.0 == format).map(|template| template.1.clone());
    let template = template.filter(|_| address.is_document() || offer.kvp_url.is_none());
    let endpoint =
        if template.is_some() { address.endpoint.clone() } else { address.for_requests(offer.kvp_url.as_deref())? };
    let everything = [0, u32::MAX, 0, u32::MAX];
    let matrices = set.names.iter().map(|name| (name.clone(), limits.get(name).copied().unwrap_or(everything)));
    let values = values.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let tiles = Tiles { endpoint, template, values, matrices: matrices.collect(), times: layer.times.clone() };
    tiles.locate(TileId::ROOTS[0])?;

    let is_listed = |name: &String| limits.contains_key(name);
    let first = set.names.iter().position(is_listed).unwrap_or(0) as u32;
    let last = set.names.iter().rposition(is_listed).unwrap_or(set.names.len() - 1) as u32;
    let reach = set.grid.extent(first).intersection(&set.grid.tiling.extent());
    let area = reach.and_then(|reach| layer.area.map_or(Some(reach), |area| area.overlap(&reach)));
    Ok(ImagerySource {
        grid: set.grid.clone(),
        area: area.ok_or_else(|| fault(format!("lies outside its tile matrix set {set_name:?}")))?,
        levels: first..=last,
        credit: String::new(),
        pictures: Box::new(tiles),
    })
}

/// The index of the one that is wanted, or else 0.
fn one_of<'a>(what: &str, wanted: Option<&str>, names: impl Iterator<Item = &'a str> + Clone) -> Chosen<usize> {
    let Some(wanted) = wanted else { return Ok(0) };
    names
        .clone()
        .position(|name| name == wanted)
        .ok_or_else(|| format!("has no {what} {wanted:?}; it has {}", listed(names)))
}

/// By default, one whose every level spans the layer, and then one that reaches the poles.
fn matrix_set<'a>(
    offer: &'a WmtsCapabilities,
    layer: &WmtsLayer,
    wanted: Option<&str>,
) -> Chosen<(usize, &'a MatrixSet)> {
    let open = |link: usize| {
        let (name, _) = layer.sets.get(link).ok_or("has no tile matrix set")?;
        let set = offer.sets.get(name).ok_or_else(|| format!("its tile matrix set {name:?} is not described"))?;
        Ok((link, set.as_ref().map_err(|error| format!("tile matrix set {name:?}: {error}"))?))
    };
    let first = one_of("tile matrix set", wanted, layer.sets.iter().map(|set| &*set.0))?;
    let falls_short = |set: &MatrixSet| {
        let area = layer.area.unwrap_or(Rectangle::WORLD).clamp(&set.grid.tiling.extent());
        (0..set.names.len() as u32).any(|level| {
            let part = area.clamp(&set.grid.extent(level));
            part.width() * part.height() < 0.999 * area.width() * area.height()
        })
    };
    let usable = (0..layer.sets.len()).filter(|_| wanted.is_none()).filter_map(|link| open(link).ok());
    let best = usable.min_by_key(|(_, set)| (falls_short(set), set.grid.tiling != Tiling::Geographic));
    best.map_or_else(|| open(first), Ok)
}

fn format_of<'a>(layer: &'a WmtsLayer, wanted: Option<&str>) -> Chosen<&'a str> {
    let offered = layer.formats.iter().chain(layer.templates.iter().map(|template| &template.0)).map(String::as_str);
    let named = offered.clone().nth(one_of("format", wanted, offered.clone())?);
    // Tianditu's only format is "tiles".
    let format = best_format(offered).filter(|_| wanted.is_none()).or(named).unwrap_or("image/png");
    match ["vector", "pbf", "mvt"].iter().any(|sign| format.contains(sign)) {
        true => Err("has vector tiles, and only raster tiles can be drawn".into()),
        false => Ok(format),
    }
}

fn dimensions<'a>(layer: &'a WmtsLayer, wmts: &'a Wmts, time: Option<&'a str>) -> Chosen<Vec<(&'a str, &'a str)>> {
    let mut values = Vec::from_iter(layer.dimensions.iter().map(|dimension| (&*dimension.name, &*dimension.default)));
    for (name, value) in
        wmts.dimensions.iter().map(|(name, value)| (&**name, &**value)).chain(time.map(|time| ("TIME", time)))
    {
        match values.iter_mut().find(|known| known.0.eq_ignore_ascii_case(name)) {
            Some(known) => known.1 = value,
            // NASA's has taken a time without saying so.
            None if name == "TIME" && layer.templates.is_empty() => values.push((name, value)),
            None => {
                return Err(format!(
                    "has no dimension {name:?}; it has {}",
                    listed(values.iter().map(|known| known.0))
                ));
            }
        }
    }
    Ok(values)
}

impl Tiles {
    fn locate(&self, TileId { level, x, y }: TileId) -> Result<Location> {
        let (row, column) = (y.to_string(), x.to_string());
        let own = [("TILEMATRIX", &*self.matrices[level as usize].0), ("TILEROW", &row), ("TILECOL", &column)];
        let values = self.values.iter().map(|(name, value)| (&**name, &**value)).chain(own);
        let Some(template) = &self.template else {
            let request = [("SERVICE", "WMTS"), ("REQUEST", "GetTile"), ("VERSION", "1.0.0")];
            return asking(&self.endpoint, &Vec::from_iter(request.into_iter().chain(values)));
        };
        let mut parts = template.split('{');
        let mut url = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, text) = part.split_once('}').unwrap_or((part, ""));
            let fault = |cause| LoadError::content(&self.endpoint, format!("its template's {{{name}}} {cause}"));
            let value =
                values.clone().find(|value| value.0.eq_ignore_ascii_case(name)).ok_or_else(|| fault("is unknown"))?;
            if matches!(value.1, "." | "..") {
                return Err(fault("cannot be a dot or two"));
            }
            url.extend([&*escaped(value.1), text]);
        }
        self.endpoint.join(&url)
    }
}

impl Pictures for Tiles {
    fn picture<'a>(&'a self, loader: &'a Loader, tile: TileId, _: Rectangle) -> Coming<'a> {
        Box::pin(async move {
            let [left, right, top, bottom] = self.matrices[tile.level as usize].1;
            if !(left..=right).contains(&tile.x) || !(top..=bottom).contains(&tile.y) {
                return Ok(None);
            }
            match Picture::fetch(loader, &self.locate(tile)?).await {
                Err(error) if OUT_OF_RANGE.iter().any(|all| all.iter().all(|words| error.message.contains(words))) => {
                    Ok(None)
                }
                picture => picture,
            }
        })
    }

    fn may_be_stretched(&self) -> bool {
        false
    }

    fn times(&self) -> Option<&Times> {
        Some(&self.times)
    }
}
