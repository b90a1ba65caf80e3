//! The scenes of `examples/gallery` and their pictures, built into the binary for the viewer.

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;
use axum::{Json, Router};

use super::App;

struct Example {
    name: &'static str,
    request: &'static [u8],
    picture: &'static [u8],
}

macro_rules! examples {
    ($($name:literal),+ $(,)?) => {
        [$(Example {
            name: $name,
            request: include_bytes!(concat!("../../../examples/gallery/", $name, ".json")),
            picture: include_bytes!(concat!("../../../examples/gallery/", $name, ".jpg")),
        }),+]
    };
}

/// In the order that the viewer shows them.
const EXAMPLES: &[Example] = &examples![
    "day-and-night",
    "sunrise",
    "routes",
    "flat-map",
    "labels",
    "morph",
    "styled-geojson",
    "czml-satellites",
    "inset-map",
    "solids",
    "city-shadows",
    "mesh",
    "depth-of-field",
    "stereo",
    "moon",
    "voxels",
];

pub fn routes() -> Router<App> {
    let names = get(async || Json(Vec::from_iter(EXAMPLES.iter().map(|example| example.name))));
    EXAMPLES.iter().fold(Router::new().route("/gallery/index.json", names), |router, example| {
        let file = |media_type, bytes| get(([(CONTENT_TYPE, media_type), (CACHE_CONTROL, "no-cache")], bytes));
        router
            .route(&format!("/gallery/{}.json", example.name), file("application/json", example.request))
            .route(&format!("/gallery/{}.jpg", example.name), file("image/jpeg", example.picture))
    })
}
