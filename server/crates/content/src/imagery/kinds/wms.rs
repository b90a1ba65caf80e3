//! The Web Map Service.

use std::sync::Arc;

use farglobe_fetch::{LoadError, Location};
use farglobe_formats::service::{Crs, Times, WmsCapabilities, WmsLayer, best_format, listed};
use farglobe_geo::{Grid, Rectangle, TileId, Tiling};
use farglobe_protocol::imagery::{MAX_LEVEL, SCENE_TIME, Wms, WmsVersion};

use crate::imagery::service::{Address, WMS_PARAMETERS, asking};
use crate::imagery::source::{Coming, ImagerySource, Picture, Pictures};
use crate::{Loader, Result};

struct Maps {
    /// A GetMap that lacks only its box.
    request: Location,
    crs: Crs,
    times: Arc<Times>,
    /// If not, a 404 is more likely a mistyped URL than a gap in the data.
    is_known_to_exist: bool,
}

pub(super) async fn open(loader: &Loader, base: &Location, wms: &Wms, clock: Option<&str>) -> Result<ImagerySource> {
    let address = Address::new(loader, base, &wms.url, WMS_PARAMETERS)?;
    let names = wms.layers.as_deref().or(address.given("layers"));
    let version = wms.version.map(WmsVersion::as_str).or(address.given("version"));
    let system = wms.crs.as_deref().or(address.given("crs")).or(address.given("srs"));
    let may_do_without = names.is_some() && !address.is_document();
    let described =
        match may_do_without && version.is_some() && system.is_some() && wms.time.as_deref() != Some(SCENE_TIME) {
            true => None,
            false => match address.capabilities::<WmsCapabilities>(loader, "WMS", version.unwrap_or("1.3.0")).await {
                Err(error) if error.found_nothing && may_do_without => None,
                described => Some(described?),
            },
        };
    let offer = described.as_ref().map(|described| &described.said);
    let fault = |cause| LoadError::content(&address.endpoint, cause);
    let layers = offer.map_or(Ok(Vec::new()), |offer| chosen(offer, names)).map_err(fault)?;
    let system = system.map_or_else(|| common_system(&layers), Ok).map_err(fault)?;
    let crs = Crs::named(system).ok_or_else(|| fault(Crs::unsupported([system]).to_string()))?;

    let version = version.or(offer.map(|offer| &*offer.version)).unwrap_or("1.1.1");
    let is_recent = version >= "1.3";
    let offered = offer.and_then(|offer| best_format(offer.formats.iter().map(String::as_str)));
    let format = wms.format.as_deref().or(address.given("format")).or(offered).unwrap_or("image/png");
    let size = wms.tile_size.to_string();
    let mut parameters = vec![
        ("SERVICE", "WMS"),
        ("REQUEST", "GetMap"),
        ("VERSION", version),
        ("LAYERS", names.unwrap_or_else(|| &layers[0].name)),
        ("STYLES", wms.styles.as_deref().or(address.given("styles")).unwrap_or_default()),
        (if is_recent { "CRS" } else { "SRS" }, system),
        ("WIDTH", &size),
        ("HEIGHT", &size),
        ("FORMAT", format),
        ("TRANSPARENT", address.given("transparent").unwrap_or(if format == "image/jpeg" { "FALSE" } else { "TRUE" })),
    ];
    let time = clock.or(wms.time.as_deref()).or(address.given("time")).filter(|&time| time != SCENE_TIME);
    parameters.extend(time.map(|time| ("TIME", time)));
    let endpoint = address.for_requests(offer.and_then(|offer| offer.map_url.as_deref()))?;

    let mut credits = Vec::from_iter(layers.iter().map(|layer| &*layer.credit).filter(|credit| !credit.is_empty()));
    credits.dedup();
    let map = crs.tiling.extent();
    Ok(ImagerySource {
        grid: Grid::quadtree(crs.tiling, wms.tile_size),
        area: area_of(&layers).and_then(|area| area.overlap(&map)).unwrap_or(map),
        levels: 0..=MAX_LEVEL,
        credit: credits.join(", "),
        pictures: Box::new(Maps {
            request: asking(&endpoint, &parameters)?,
            crs: Crs { is_latitude_first: crs.is_latitude_first && is_recent, ..crs },
            times: layers
                .iter()
                .map(|layer| layer.times.clone())
                .find(|times| times.span().is_some())
                .unwrap_or_default(),
            is_known_to_exist: offer.is_some() && !address.is_document(),
        }),
    })
}

/// By default the first, which is often a group of all the rest.
fn chosen<'a>(offer: &'a WmsCapabilities, names: Option<&str>) -> std::result::Result<Vec<&'a WmsLayer>, String> {
    let Some(names) = names else { return Ok(vec![&offer.layers[0]]) };
    // GeoServer takes a name with or without its workspace.
    let short = |name: &str| name.rsplit(':').next().unwrap_or(name).to_lowercase();
    let find = |name: &str| {
        let exact = offer.layers.iter().find(|layer| layer.name == name);
        exact.or_else(|| offer.layers.iter().find(|layer| short(&layer.name) == short(name))).ok_or_else(|| {
            format!("has no layer {name:?}; it has {}", listed(offer.layers.iter().map(|layer| &*layer.name)))
        })
    };
    names.split(',').map(find).collect()
}

/// Geographic if that can be had: its pictures are laid on the globe without being resampled.
fn common_system<'a>(layers: &[&'a WmsLayer]) -> std::result::Result<&'a str, String> {
    let named = Vec::from_iter(layers.iter().filter(|layer| layer.systems.len() + layer.other_systems.len() > 0));
    let Some(first) = named.first() else { return Ok("EPSG:4326") };
    let common = first.systems.iter().filter(|system| named.iter().all(|layer| layer.systems.contains(system)));
    let is_mercator = |system: &str| Crs::named(system).is_some_and(|crs| crs.tiling == Tiling::WebMercator);
    let best =
        common.min_by_key(|system| (is_mercator(system), !["EPSG:4326", "EPSG:3857"].contains(&system.as_str())));
    best.map(String::as_str).ok_or_else(|| match named.iter().find(|layer| layer.systems.is_empty()) {
        Some(layer) => {
            format!("layer {:?}: {}", layer.name, Crs::unsupported(layer.other_systems.iter().map(String::as_str)))
        }
        None => "the layers have no CRS in common".into(),
    })
}

fn area_of(layers: &[&WmsLayer]) -> Option<Rectangle> {
    layers.iter().map(|layer| layer.area).reduce(|a, b| Some(a?.union(&b?)))?
}

impl Pictures for Maps {
    fn picture<'a>(&'a self, loader: &'a Loader, _: TileId, extent: Rectangle) -> Coming<'a> {
        Box::pin(async move {
            let location = asking(&self.request, &[("BBOX", &self.crs.bbox(&extent))])?;
            match Picture::fetch(loader, &location).await? {
                None if !self.is_known_to_exist => Err(LoadError::content(&location, "not found, or empty")),
                picture => Ok(picture),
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
