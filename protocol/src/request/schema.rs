//! The JSON Schemas of bodies that are read in groups.

use schemars::JsonSchema;
use serde_json::Map;

use super::pick::Pixels;
use super::poster::{PosterRequest, Sheet};
use super::session::Streaming;
use super::{Encoding, Outputs, Patience, PickRequest, Queries, QueryRequest, RenderRequest, SessionRequest, Size};

#[derive(JsonSchema)]
#[expect(dead_code)]
struct Shown {
    #[serde(default)]
    scene: crate::Scene,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
#[expect(dead_code)]
struct MaybeSized {
    width: Option<u16>,
    height: Option<u16>,
    pixel_ratio: Option<f64>,
}

/// What makes a film or a batch.
#[derive(JsonSchema)]
#[expect(dead_code)]
struct ManyViews {
    format: Option<AnyFormat>,
    flight: Option<super::Flight>,
    views: Option<Views>,
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code)]
enum AnyFormat {
    Picture(super::Format),
    Film(#[schemars(extend("const" = "mp4"))] String),
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code)]
enum Views {
    /// Each is a camera, perhaps with a `name` and a `time`.
    Rows(Vec<Map<String, serde_json::Value>>),
    /// CSV or JSON Lines.
    Text(String),
}

/// Gives a body the schema of all its groups' members.
macro_rules! made_of {
    ($($name:ident: $($group:ident),+;)+) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let groups = [$($group::json_schema(generator).to_value()),+];
                let properties: Map<_, _> = groups.iter().filter_map(|group| group["properties"].as_object()).flatten().map(|(name, schema)| (name.clone(), schema.clone())).collect();
                let required: Vec<_> = groups.iter().filter_map(|group| group["required"].as_array()).flatten().collect();
                schemars::json_schema!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
            }
        }
    )+};
}

pub(crate) struct SessionPickRequest;
pub(crate) struct FrameQuery;
pub(crate) struct SessionQueryRequest;

made_of! {
    RenderRequest: Shown, Size, Encoding, Outputs, Patience, ManyViews;
    QueryRequest: Shown, MaybeSized, Queries, Patience;
    PosterRequest: Shown, Sheet, Patience;
    SessionQueryRequest: Queries, Patience;
    PickRequest: Shown, Size, Pixels, Patience;
    SessionRequest: Shown, Size, Streaming;
    SessionPickRequest: Pixels, Patience;
    FrameQuery: Encoding, Outputs, Patience;
}
