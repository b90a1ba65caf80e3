//! The settings of `farglobe sign` and `farglobe tiles`.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::{EngineOptions, Secret};

#[derive(Args)]
pub struct SignOptions {
    /// A URL of a named scene's image or tiles, or a JSON file holding what POST /v1/render takes
    #[arg(value_name = "URL|FILE")]
    pub request: String,
    /// The service's token; of several, the first signs
    #[arg(long, value_name = "SECRET", value_delimiter = ',', value_parser = Secret(super::serve::token))]
    pub token: Vec<String>,
    /// How long the URL works
    #[arg(long, value_name = "SECONDS", default_value_t = crate::signing::USUAL_SECONDS, value_parser = value_parser!(u64).range(1..=31_622_400))]
    pub lifetime: u64,
}

#[derive(Args)]
pub struct TilesOptions {
    /// A JSON file holding a scene
    #[arg(value_name = "SCENE")]
    pub request: PathBuf,
    /// The folder for Z/X/Y.png and tiles.json
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// In degrees [default: the whole world]
    #[arg(long, value_name = "WEST,SOUTH,EAST,NORTH", allow_hyphen_values = true)]
    bounds: Option<String>,
    #[arg(long, value_name = "N", default_value_t = 0)]
    min_zoom: u32,
    #[arg(long, value_name = "N")]
    max_zoom: u32,
    #[arg(long, value_name = "FORMAT", default_value = "png", value_parser = ["png", "jpeg", "webp"])]
    tile_format: String,
    /// 2 makes tiles of 512 pixels, named Y@2x.png
    #[arg(long, value_name = "N", default_value_t = 1)]
    pixel_ratio: u32,
    /// Where the folder will be served, for tiles.json [default: its URLs are relative]
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    #[command(flatten)]
    pub engine: EngineOptions,
}

impl TilesOptions {
    /// As the query of a `tiles.json` would have them.
    pub fn parameters(&self) -> Vec<(String, String)> {
        let numbers = [("minZoom", self.min_zoom), ("maxZoom", self.max_zoom), ("pixelRatio", self.pixel_ratio)];
        let texts = [("format", Some(&self.tile_format)), ("bounds", self.bounds.as_ref())];
        let texts = texts.into_iter().filter_map(|(name, text)| Some((name.into(), text?.clone())));
        numbers.into_iter().map(|(name, number)| (name.into(), number.to_string())).chain(texts).collect()
    }
}
