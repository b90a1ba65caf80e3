//! Objects that stand for many: groups, and vector data.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::form::forms;
use super::marker::{Cluster, Font};
use super::render_state::names;
use super::{ClassificationType, Degrees, Metres, Pixels, VectorStyle};
use crate::scene::{Switch, switch};
use crate::{Color, Headers, Place, Within};

names! {
    /// `Geojson` is TopoJSON too, and `Kml` KMZ.
    VectorFormat { Geojson, Kml, Czml }
}

forms! {
    /// It moves, hides and clusters the objects whose `parent` it is.
    Group {
        /// What it turns and scales about, and what goes to `position`.
        origin: Option<Place>,
        position: Option<Place>,
        heading: Option<Degrees>,
        pitch: Option<Degrees>,
        roll: Option<Degrees>,
        scale: Option<Within<0, 1_000_000_000>>,
        /// East, north and up.
        offset: Option<[Metres; 3]>,
        #[serde(default, deserialize_with = "switch")]
        #[schemars(with = "Switch<Cluster>", extend("default" = false))]
        cluster: Option<Cluster>,
    }
    /// It has either a `url` or `data`.
    #[derive(Default)]
    Vector {
        url: Option<String>,
        #[serde(default)] headers: Headers,
        /// The file itself: JSON, or for KML its text.
        data: Option<Arc<Value>>,
        #[serde(default)] clamp_to_ground: bool,
        classification_type: Option<ClassificationType>,
        z_index: Option<Within<-1_000_000, 1_000_000>>,
        /// Its markers give way to each other.
        #[serde(default)] declutter: bool,
        #[serde(default, deserialize_with = "switch")]
        #[schemars(with = "Switch<Cluster>", extend("default" = false))]
        cluster: Option<Cluster>,
    }
    /// For GeoJSON and TopoJSON. The first six apply where a feature's simplestyle says nothing.
    #[derive(Default)]
    FeatureStyle {
        stroke: Option<Color>,
        stroke_width: Option<Pixels>,
        fill: Option<Color>,
        marker_color: Option<Color>,
        marker_size: Option<Within<1, 512>>,
        marker_symbol: Option<Arc<str>>,
        /// Beside a tileset's members, it takes `height`, `extrudedHeight`, `strokeColor`, `strokeWidth`, `labelText`
        /// and `priority`.
        style: Option<VectorStyle>,
        label_font: Option<Font>,
    }
}
