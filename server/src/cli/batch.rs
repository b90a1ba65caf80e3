//! The settings of `farglobe batch`.

use std::path::PathBuf;

use clap::Args;

use super::EngineOptions;

#[derive(Args)]
pub struct BatchOptions {
    /// A JSON file holding what POST /v1/render takes
    pub request: PathBuf,
    /// A CSV or JSON Lines file with a camera on each row [default: the request's views or flight]
    pub views: Option<PathBuf>,
    /// The folder to write to; what it already has from the same request is not made again
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Make only this part of the rows, counted from 0: 2/8 is the third of eight
    #[arg(long, value_name = "INDEX/COUNT", default_value = "0/1", value_parser = shard)]
    pub shard: Shard,
    /// Also make the rows that the folder already has
    #[arg(long)]
    pub overwrite: bool,
    #[command(flatten)]
    pub engine: EngineOptions,
}

#[derive(Clone, Copy)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let read = || text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    let (index, count) = read().filter(|(index, count)| index < count).ok_or("expected, say, one of 0/8 to 7/8")?;
    Ok(Shard { index, count })
}
