//! The capabilities of a Web Map Tile Service.

use std::collections::HashMap;
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use farglobe_geo::{EQUATORIAL_RADIUS, Grid, Matrix, Rectangle};
use farglobe_memory::Claim;

use super::{Crs, Description, Times, capabilities};
use crate::xml::Element;
use crate::{Result, ensure, invalid};

/// The standard's pixel, in metres.
const PIXEL: f64 = 0.000_28;
const MAX_MATRICES: usize = 31;

#[derive(Debug)]
pub struct WmtsCapabilities {
    pub title: String,
    /// Where GetTile takes key-value pairs.
    pub kvp_url: Option<String>,
    pub layers: Vec<WmtsLayer>,
    /// One that cannot be drawn spoils no other.
    pub sets: HashMap<String, Result<MatrixSet>>,
}

#[derive(Debug)]
pub struct WmtsLayer {
    pub name: String,
    pub area: Option<Rectangle>,
    /// The default is first.
    pub styles: Vec<String>,
    pub formats: Vec<String>,
    /// Each format with its URL template.
    pub templates: Vec<(String, String)>,
    /// Each set's name, with the first and last column and row of the matrices to which the layer is limited, if it is.
    pub sets: Vec<(String, HashMap<String, [u32; 4]>)>,
    pub dimensions: Vec<Dimension>,
    pub times: Arc<Times>,
}

#[derive(Debug)]
pub struct Dimension {
    pub name: String,
    pub default: String,
}

#[derive(Debug)]
pub struct MatrixSet {
    pub grid: Grid,
    /// Of each level.
    pub names: Vec<String>,
}

impl Description for WmtsCapabilities {
    fn parse(bytes: &[u8], claim: &Claim) -> Result<Self> {
        let root = capabilities(bytes, claim, "WMTS", &["Capabilities"])?;
        let contents =
            root.child("Contents").ok_or_else(|| invalid!("is not WMTS capabilities: it has no Contents"))?;
        let layers: Vec<_> = contents.all("Layer").map(layer).collect();
        ensure!(!layers.is_empty(), "has no layer");
        let operations = root.all("OperationsMetadata").flat_map(|all| all.all("Operation"));
        let ways = operations.filter(|operation| operation.attribute("name") == Some("GetTile"));
        let mut gets =
            ways.flat_map(|way| way.all("DCP")).flat_map(|dcp| dcp.all("HTTP")).flat_map(|http| http.all("Get"));
        let has_templates = layers.iter().any(|layer| !layer.templates.is_empty());
        let takes_pairs = |get: &&Element| match get.at("Constraint/AllowedValues") {
            Some(encodings) => encodings.texts_of("Value").any(|value| value.eq_ignore_ascii_case("KVP")),
            None => !has_templates,
        };
        Ok(Self {
            title: root.at("ServiceIdentification/Title").map_or("", Element::text).into(),
            kvp_url: gets.find(takes_pairs).and_then(Element::link).map(Into::into),
            sets: contents.all("TileMatrixSet").map(|set| (name_of(set), matrix_set(set))).collect(),
            layers,
        })
    }
}

fn name_of(element: &Element) -> String {
    element.text_of("Identifier").unwrap_or_default().into()
}

fn pair(element: &Element, name: &str) -> Option<[f64; 2]> {
    let mut numbers = element.text_of(name)?.split_whitespace().map(|number| number.parse::<f64>().ok());
    Some([numbers.next()??, numbers.next()??]).filter(|pair| pair.iter().all(|number| number.is_finite()))
}

fn layer(element: &Element) -> WmtsLayer {
    let area = element.child("WGS84BoundingBox").and_then(|bounds| {
        let ([west, south], [east, north]) = (pair(bounds, "LowerCorner")?, pair(bounds, "UpperCorner")?);
        Crs::DEGREES.area([west, south, east, north])
    });
    let mut styles = Vec::from_iter(element.all("Style"));
    styles.sort_by_key(|style| style.attribute("isDefault") != Some("true"));
    let is_tile = |url: &&Element| url.attribute("resourceType").is_some_and(|kind| kind.eq_ignore_ascii_case("tile"));
    let template = |url: &Element| Some((url.attribute("format")?.into(), url.attribute("template")?.trim().into()));
    let limit = |limits: &Element| {
        let edge = |name, absent| limits.number_of(name).map_or(absent, |number| number as u32);
        let edges =
            [edge("MinTileCol", 0), edge("MaxTileCol", u32::MAX), edge("MinTileRow", 0), edge("MaxTileRow", u32::MAX)];
        Some((limits.text_of("TileMatrix")?.to_owned(), edges))
    };
    let sets = element.all("TileMatrixSetLink").flat_map(|link| {
        let limits = link.all("TileMatrixSetLimits").flat_map(|all| all.all("TileMatrixLimits")).filter_map(limit);
        // Some services name several sets in one link. Limits can be of one only.
        let mut limits: HashMap<_, _> = limits.collect();
        link.texts_of("TileMatrixSet").map(move |name| (name.to_owned(), std::mem::take(&mut limits)))
    });
    let dimension = |dimension: &Element| Dimension {
        name: name_of(dimension),
        default: dimension.text_of("Default").unwrap_or("default").into(),
    };
    let time = element.all("Dimension").filter(|dimension| name_of(dimension).eq_ignore_ascii_case("time"));
    WmtsLayer {
        name: name_of(element),
        area,
        styles: styles.into_iter().map(name_of).collect(),
        formats: element.texts_of("Format").map(Into::into).collect(),
        templates: element.all("ResourceURL").filter(is_tile).filter_map(template).collect(),
        sets: sets.collect(),
        dimensions: element.all("Dimension").map(dimension).collect(),
        times: Times::parse(time.flat_map(|time| time.texts_of("Value"))).into(),
    }
}

fn matrix_set(element: &Element) -> Result<MatrixSet> {
    let system = element.text_of("SupportedCRS").unwrap_or("none");
    let crs = Crs::named(system).ok_or_else(|| Crs::unsupported([system]))?;
    let read = |element: &Element| {
        let name = name_of(element);
        let matrix =
            matrix(element, crs).ok_or_else(|| invalid!("TileMatrix {name:?} is malformed, or off the map"))?;
        Ok((name, matrix))
    };
    let mut matrices: Vec<_> = element.all("TileMatrix").map(read).collect::<Result<_>>()?;
    ensure!(!matrices.is_empty(), "has no TileMatrix");
    matrices.sort_by(|a, b| b.1.texel.total_cmp(&a.1.texel));
    let (names, mut levels): (Vec<_>, Vec<_>) = matrices.into_iter().take(MAX_MATRICES).unzip();
    fit_to_the_world(&mut levels);
    Ok(MatrixSet { grid: Grid { tiling: crs.tiling, levels }, names })
}

fn matrix(element: &Element, crs: Crs) -> Option<Matrix> {
    let positive = |name| element.number_of(name).filter(|&number| number >= 1.0 && number <= f64::from(1u32 << 31));
    let texel =
        element.number_of("ScaleDenominator").filter(|scale| (1e-4..1e11).contains(scale))? * PIXEL / EQUATORIAL_RADIUS;
    let texel_down = texel / crs.radians_per_unit() / crs.map_height();
    let tile_span = [texel * positive("TileWidth")?, texel_down * positive("TileHeight")?];
    let counts = [positive("MatrixWidth")? as u32, positive("MatrixHeight")? as u32];
    let [first, second] = pair(element, "TopLeftCorner")?;
    let [x, y] = if crs.is_latitude_first { [second, first] } else { [first, second] };
    // Many services swap the axes, and some drop the sign. As written, their tiles would then all be off the map.
    let is_on_map = |[west, top]: &[f64; 2]| {
        let [east, bottom] = [west + tile_span[0] * f64::from(counts[0]), top + tile_span[1] * f64::from(counts[1])];
        (-10.0..PI - 1e-6).contains(west) && east > -PI && (-10.0..1.0 - 1e-6).contains(top) && bottom > 0.0
    };
    let corner = [[x, y], [y, x], [x, -y]].map(|corner| crs.on_map(corner)).into_iter().find(is_on_map)?;
    Some(Matrix { corner, tile_span, counts, texel })
}

/// A quadtree over the whole world is that, whatever its scales come to. Tianditu's are for 96 dots an inch, which makes
/// them 5.8% too large, and others take a rounder length for a degree.
fn fit_to_the_world(levels: &mut [Matrix]) {
    let excess = |matrix: &Matrix| matrix.tile_span[0] * f64::from(matrix.counts[0]) / TAU;
    let is_quadtree = levels.iter().all(|matrix| {
        let is_near = |expected: f64| (excess(matrix) - expected).abs() < 0.003;
        (matrix.corner[0] + PI).abs() < 1e-6 && matrix.counts[0].is_power_of_two() && (is_near(1.0) || is_near(1.058))
    });
    for matrix in levels.iter_mut().filter(|_| is_quadtree) {
        let excess = excess(matrix);
        matrix.tile_span = matrix.tile_span.map(|span| span / excess);
        matrix.texel /= excess;
        matrix.corner = [-PI, if matrix.corner[1].abs() < 1e-6 { 0.0 } else { matrix.corner[1] }];
    }
}
