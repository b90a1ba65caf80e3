//! The options of `farglobe bench`.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::{Address, Secret};

#[derive(Args)]
pub struct BenchOptions {
    /// A JSON file holding what POST /v1/sessions takes
    pub request: PathBuf,
    /// How many sessions to stream at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    pub streams: u16,
    /// How long to measure for, once they have loaded
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = value_parser!(u16).range(1..))]
    pub seconds: u16,
    #[arg(long, default_value = "jpeg", value_parser = ["jpeg", "h264"])]
    pub codec: String,
    #[command(flatten)]
    pub address: Address,
    /// The service's token; of several, the first is used
    #[arg(long, value_name = "SECRET", value_delimiter = ',', value_parser = Secret(super::serve::token))]
    pub token: Vec<String>,
}
