//! A volume of cells: a 3D Tiles voxel set, or a plain grid.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::Error;

use super::content::check_placing;
use super::members::Members;
use super::{ClippingPlanes, Length, Metres, Spot, Turn};
use crate::parse::{error_at, optional_object};
use crate::values::described;
use crate::{Bounds, Color, Headers, Within};

const MAX_STOPS: usize = 256;
const MAX_INLINE_VALUES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Voxels {
    /// Of a 3D Tiles voxel set, or of an .npy file.
    pub url: Option<String>,
    #[serde(default)]
    pub headers: Headers,
    pub values: Option<Arc<GridValues>>,
    #[serde(skip)]
    pub spot: Spot,
    #[serde(skip)]
    pub turn: Turn,
    pub scale: Option<Within<0, 1_000_000_000>>,
    /// Into ECEF, column by column.
    pub matrix: Option<Box<[Metres; 16]>>,
    /// East, north and up.
    pub offset: Option<[Metres; 3]>,
    /// Of a grid that is a box. By default a cell is a metre each way.
    pub dimensions: Option<[Length; 3]>,
    /// Of a grid that follows the Earth's curve.
    pub coordinates: Option<Bounds>,
    /// Its bottom and its top.
    pub heights: Option<[Within<-6_000_000, 1_000_000_000>; 2]>,
    /// The one that is coloured.
    pub property: Option<String>,
    pub ramp: Option<Ramp>,
    /// The values that a ramp of colours alone is spread over.
    pub range: Option<[f64; 2]>,
    /// Cells with this value are empty.
    pub no_data: Option<f64>,
    /// A colour's alpha is the opacity of so many metres.
    pub opacity_distance: Option<Length>,
    /// Solid cells are not shaded.
    #[serde(default)]
    pub flat: bool,
    #[serde(default, deserialize_with = "optional_object")]
    pub clipping_planes: Option<ClippingPlanes>,
    #[serde(default, deserialize_with = "optional_object")]
    pub clipping_bounds: Option<ClippingBounds>,
    /// How many CSS pixels a cell may span before finer ones are wanted.
    pub maximum_screen_space_error: Option<Within<0, 1_000_000>>,
}

/// What is kept along each of the shape's own axes, in metres or degrees. A null is no bound.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClippingBounds {
    pub min: [Option<Metres>; 3],
    pub max: [Option<Metres>; 3],
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Vec<serde_json::Value>")]
pub enum Ramp {
    /// Evenly spaced.
    Colors(Vec<Color>),
    /// The values do not fall.
    Stops(Vec<(f64, Color)>),
}

described!(Ramp, {
    "description": "Colours, or pairs of a value and a colour.", "type": "array", "minItems": 1, "maxItems": MAX_STOPS,
    "items": {"oneOf": [
        {"type": "string"},
        {"type": "array", "prefixItems": [{"type": "number"}, {"type": "string"}], "minItems": 2, "maxItems": 2},
    ]},
});

impl TryFrom<Vec<serde_json::Value>> for Ramp {
    type Error = String;
    fn try_from(items: Vec<serde_json::Value>) -> Result<Self, String> {
        if !(1..=MAX_STOPS).contains(&items.len()) {
            return Err(format!("must have from 1 to {MAX_STOPS} colours"));
        }
        let explain = |error| format!("must hold only colours, or only pairs of a value and a colour: {error}");
        if items[0].is_string() {
            return items.iter().map(Color::deserialize).collect::<Result<_, _>>().map(Self::Colors).map_err(explain);
        }
        let stops: Vec<(f64, Color)> =
            items.iter().map(Deserialize::deserialize).collect::<Result<_, _>>().map_err(explain)?;
        match stops.is_sorted_by_key(|stop| stop.0) {
            true => Ok(Self::Stops(stops)),
            false => Err("its values must not fall".into()),
        }
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "Layers")]
pub struct GridValues {
    /// Along x, y and z.
    pub size: [usize; 3],
    /// With x changing fastest.
    pub values: Vec<Option<f64>>,
}

type Layers = Vec<Vec<Vec<Option<f64>>>>;

described!(GridValues, {
    "description": "Layers from the bottom up, of rows from south to north, of values from west to east.",
    "type": "array", "items": {"type": "array", "items": {"type": "array", "items": {"type": ["number", "null"]}}},
});

impl TryFrom<Layers> for GridValues {
    type Error = String;
    fn try_from(layers: Layers) -> Result<Self, String> {
        let rows = || layers.iter().flatten();
        let size = [rows().next().map_or(0, Vec::len), layers.first().map_or(0, Vec::len), layers.len()];
        if size.contains(&0) || layers.iter().any(|all| all.len() != size[1]) || rows().any(|row| row.len() != size[0])
        {
            return Err("must be layers with equally many rows, each with equally many values".into());
        }
        if size.iter().product::<usize>() > MAX_INLINE_VALUES {
            return Err(format!("may hold {MAX_INLINE_VALUES} values at most; give more as an .npy file"));
        }
        Ok(Self { size, values: rows().flatten().copied().collect() })
    }
}

impl Voxels {
    pub(super) fn read<E: Error>(members: &mut Members) -> Result<Box<Self>, E> {
        let voxels = Box::new(Self { spot: members.part()?, turn: members.part()?, ..members.part()? });
        check_placing(&voxels.spot, &voxels.turn, voxels.matrix.as_deref())?;
        let fault = voxels.rules().into_iter().find(|(holds, ..)| !holds);
        fault.map_or(Ok(voxels), |(_, member, rule)| Err(error_at(member, rule)))
    }

    /// Whether each holds, with its member and its words.
    fn rules(&self) -> [(bool, &'static str, &'static str); 12] {
        let is_box = self.dimensions.is_some() || self.spot.position.is_some() || self.matrix.is_some();
        let has_edge = |all: &ClippingPlanes| all.edge_color.is_some() || all.edge_width.is_some();
        let has_stops = matches!(self.ramp, Some(Ramp::Stops(_)));
        [
            (self.url.is_some() != self.values.is_some(), "url", "is required, or else values"),
            (
                self.coordinates.is_none() || !is_box,
                "coordinates",
                "takes the place of position, matrix and dimensions",
            ),
            (self.coordinates.is_none() || self.heights.is_some(), "heights", "is required with coordinates"),
            (self.heights.is_none() || self.coordinates.is_some(), "heights", "needs coordinates"),
            (self.heights.is_none_or(|[bottom, top]| bottom.0 < top.0), "heights", "must be the bottom, then the top"),
            (self.dimensions.iter().flatten().all(|side| side.0 >= 1e-6), "dimensions", "must be more than 0"),
            (self.range.is_none_or(|[low, high]| low < high), "range", "must be a lower value, then a higher one"),
            (self.range.is_none() || !has_stops, "range", "cannot go with a ramp that has values of its own"),
            (self.opacity_distance.is_none_or(|metres| metres.0 >= 1e-6), "opacityDistance", "must be more than 0"),
            (!self.clipping_planes.as_ref().is_some_and(has_edge), "clippingPlanes", "voxels have no edge to colour"),
            (self.url.is_some() || self.headers.is_empty(), "headers", "need a url"),
            (self.spot.trail.is_none(), "trail", "is not for voxels"),
        ]
    }
}
