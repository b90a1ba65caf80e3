//! The commands, and where their settings come from: flags, then `FARGLOBE_*`, then a TOML file.

mod batch;
mod bench;
mod engine;
mod serve;
mod urls;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::builder::{BoolishValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};

pub use batch::{BatchOptions, Shard};
pub use bench::BenchOptions;
pub use engine::EngineOptions;
pub use serve::{Address, ServeOptions};
pub use urls::{SignOptions, TilesOptions};

/// These belong to one run, so they are no settings.
const NOT_SETTINGS: [&str; 10] =
    ["streams", "seconds", "codec", "views", "request", "output", "url", "json", "role", "with"];

/// CesiumJS on the server: renders globes, terrain, imagery and 3D Tiles. With no arguments, it serves.
#[derive(Parser)]
#[command(name = "farglobe", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// A TOML file of settings, each named as its flag is
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// What to log, as a level or as tracing's directives
    #[arg(long, global = true, value_name = "FILTER", default_value = "farglobe=info")]
    pub log: String,
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve the HTTP API and the viewer
    Serve(Box<ServeOptions>),
    /// Render one request, or one source, to a file, with no server
    Render(RenderOptions),
    /// Write a scene as XYZ map tiles, with no server
    Tiles(TilesOptions),
    /// Print a signed URL of a picture, or of a scene's tiles
    Sign(SignOptions),
    /// Render one scene from many cameras, or a flight as numbered images, to a folder
    Batch(BatchOptions),
    /// Say what a URL or a file is, and print a scene that shows it
    Inspect(InspectOptions),
    /// Report the adapters and encoders, and draw a test frame
    Doctor(EngineOptions),
    /// Measure how many frames the service at --listen gives to several streams at once
    Bench(BenchOptions),
    /// Succeed if the service at --listen is healthy
    Health(Address),
}

#[derive(Args)]
pub struct RenderOptions {
    /// A JSON file holding what POST /v1/render takes, or anything that inspect takes
    pub request: PathBuf,
    /// Where to write the picture; .png, .jpg, .webp or .mp4 decides the format
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    #[command(flatten)]
    pub source: SourceOptions,
    #[command(flatten)]
    pub engine: EngineOptions,
}

#[derive(Args)]
pub struct InspectOptions {
    /// A URL, a template, a file or a folder
    pub url: String,
    /// Print what POST /v1/inspect gives
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub source: SourceOptions,
    #[command(flatten)]
    pub engine: EngineOptions,
}

#[derive(Args)]
pub struct SourceOptions {
    /// What to take a raster for, if not what it seems to be
    #[arg(long, value_parser = ["imagery", "terrain"])]
    pub role: Option<String>,
    /// A member for the source, such as layers=roads; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    pub with: Vec<String>,
}

impl Cli {
    pub fn from_everywhere() -> anyhow::Result<Self> {
        let mut arguments: Vec<_> = std::env::args_os().collect();
        arguments.extend((arguments.len() == 1).then(|| "serve".into()));
        let mut command = each_setting(Self::command(), &|setting| {
            let variable = format!("FARGLOBE_{}", setting.get_id().as_str().to_uppercase());
            let is_switch = matches!(setting.get_action(), ArgAction::SetTrue);
            let setting = if is_switch { setting.value_parser(BoolishValueParser::new()) } else { setting };
            setting.env(variable).hide_env_values(true)
        });
        let first_look = command.clone().ignore_errors(true).try_get_matches_from(&arguments);
        if let Some(path) = first_look.ok().and_then(|found| found.get_one::<PathBuf>("config").cloned()) {
            command = with_file(command, &path).with_context(|| path.display().to_string())?;
        }
        Ok(Self::from_arg_matches(&command.get_matches_from(arguments))?)
    }
}

fn each_setting(command: clap::Command, change: &dyn Fn(Arg) -> Arg) -> clap::Command {
    let command = command.mut_args(|arg| if NOT_SETTINGS.contains(&arg.get_id().as_str()) { arg } else { change(arg) });
    command.mut_subcommands(|inner| each_setting(inner, change))
}

/// The file's values become the defaults, so one set of rules checks them all.
fn with_file(mut command: clap::Command, path: &Path) -> anyhow::Result<clap::Command> {
    let text = std::fs::read_to_string(path)?;
    // Its own message would quote the line, which may hold a token.
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
        anyhow::anyhow!("line {line}: {}", error.message())
    })?;
    for (name, value) in table {
        let id = name.replace('-', "_");
        let settings =
            std::iter::once(&command).chain(command.get_subcommands()).flat_map(clap::Command::get_arguments);
        let setting =
            { settings }.find(|arg| arg.get_id() == &*id && arg.get_env().is_some() && id != "config").cloned();
        let setting = setting.with_context(|| format!("{name}: there is no such setting"))?;
        let items = match value {
            toml::Value::Array(items) if matches!(setting.get_action(), ArgAction::Append) => items,
            toml::Value::Array(_) | toml::Value::Table(_) => {
                bail!("{name}: takes one value, or a list where its flag may be repeated")
            }
            single => vec![single],
        };
        let mut values: Vec<_> =
            items.iter().map(|item| item.as_str().map_or_else(|| item.to_string(), String::from)).collect();
        if matches!(&*id, "assets" | "disk_cache" | "job_folder" | "scenes") {
            values[0] = path.with_file_name("").join(&values[0]).display().to_string();
        }
        let alone = clap::Command::new("farglobe")
            .no_binary_name(true)
            .arg(setting.env(None).action(ArgAction::Append).num_args(1));
        alone.try_get_matches_from(values.iter().map(|value| format!("--{}={value}", id.replace('_', "-")))).map_err(
            |error| {
                anyhow::anyhow!(
                    "{name}: {}",
                    error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ")
                )
            },
        )?;
        command = each_setting(command, &|arg| {
            if arg.get_id() == &*id { arg.default_values(&values).hide_default_value(true) } else { arg }
        });
    }
    Ok(command)
}

/// Reads a value that holds a secret, which clap's own errors would quote.
#[derive(Clone)]
struct Secret<T>(fn(&str) -> Result<T, &'static str>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Secret<T> {
    type Value = T;

    fn parse_ref(&self, _: &clap::Command, arg: Option<&Arg>, value: &std::ffi::OsStr) -> Result<T, clap::Error> {
        let flag = arg.and_then(Arg::get_long).unwrap_or_default();
        (self.0)(value.to_string_lossy().trim())
            .map_err(|cause| clap::Error::raw(ErrorKind::ValueValidation, format!("--{flag}: {cause}\n")))
    }
}
