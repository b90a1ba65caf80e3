//! `farglobe render`.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use farglobe_engine::Engine;
use farglobe_memory::Claim;
use farglobe_protocol::{DataFormat, Format, Output, RenderRequest, Sent};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cli::{EngineOptions, RenderOptions, SourceOptions};
use crate::inspect;
use crate::work::{Asked, WorkFile, terminal};

pub async fn render(options: RenderOptions) -> anyhow::Result<()> {
    let RenderOptions { request: path, output, source, engine: mut settings } = options;
    let extension = output.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let (engine, request) = open(&path, &source, &mut settings).await?;
    let asked = Asked::read(request, Some(&extension), settings.limits());
    let mut asked = asked.with_context(|| path.display().to_string())?;
    if let Asked::Still(request) = &mut asked {
        Ending::of(&output)?.apply(request).with_context(|| output.display().to_string())?;
    }
    let cannot_write = || format!("cannot write {}", output.display());
    // Made first, to fail early; renamed last, so that there is never half a picture.
    let (file, unfinished) = terminal::unfinished_file(folder_of(&output)).with_context(cannot_write)?.into_parts();

    let work = asked.into_work();
    let progress = work.progress.clone();
    let run = work.run(engine.clone(), WorkFile::new(file, Claim::unlimited()));
    let (adapter, made) = terminal::watch(&progress, async { Ok(tokio::try_join!(engine.adapter(), run)?) }).await?;
    tracing::info!("adapter: {adapter}");
    made.missing.iter().for_each(|part| eprintln!("farglobe: the result is partial: {part}"));
    unfinished.persist(&output).with_context(cannot_write)?;
    let failed = made.failed_views;
    ensure!(failed == 0, "{failed} of the views failed; see failures.jsonl in {}", output.display());
    Ok(())
}

/// The request in a file, or one that shows a source.
async fn open(path: &Path, source: &SourceOptions, settings: &mut EngineOptions) -> anyhow::Result<(Engine, Sent)> {
    if inspect::is_source(path, settings.assets.as_deref()) {
        let question = inspect::request_for(&path.to_string_lossy(), source, &mut settings.assets)?;
        let engine = settings.start_engine(None)?;
        let scene = inspect::scene_for(&engine, question).await?;
        return Ok((engine, serde_json::json!({"scene": scene, "width": 1280, "height": 720}).into()));
    }
    let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
    let request = farglobe_formats::json(&bytes).or_else(|_| farglobe_formats::json::<Value>(&bytes).map(Sent::from));
    let request = request.with_context(|| path.display().to_string())?;
    if source.role.is_some() || !source.with.is_empty() {
        bail!("--role and --with are for a source, and {} is a request", path.display());
    }
    settings.assets.get_or_insert_with(|| folder_of(path).into());
    Ok((settings.start_engine(None)?, request))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    let read = || anyhow::Ok(farglobe_formats::json(&std::fs::read(path)?)?);
    read().with_context(|| path.display().to_string())
}

/// What the name of the output says that it holds.
#[derive(Clone, Copy)]
enum Ending {
    Picture(Format),
    Grid(DataFormat),
    Json,
    Zip,
}

impl Ending {
    fn of(output: &Path) -> anyhow::Result<Self> {
        Ok(match output.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Self::Picture(Format::Png),
            Some("jpg" | "jpeg") => Self::Picture(Format::Jpeg),
            Some("webp") => Self::Picture(Format::Webp),
            Some("tif" | "tiff") => Self::Grid(DataFormat::Tiff),
            Some("npy") => Self::Grid(DataFormat::Npy),
            Some("json") => Self::Json,
            Some("zip" | "npz") => Self::Zip,
            _ => bail!(
                "{}: the output must end in .png, .jpg or .webp, or for data in .tif, .npy, .json or .zip",
                output.display()
            ),
        })
    }

    fn apply(self, request: &mut RenderRequest) -> anyhow::Result<()> {
        match (self, request.outputs.lone()) {
            (Self::Picture(format), Some(Output::Color)) => request.encoding.format = format,
            (Self::Grid(format), Some(output)) if output.is_grid() => request.outputs.data_format = format,
            (Self::Json, Some(Output::Legend | Output::Camera | Output::Report)) | (Self::Zip, None) => {}
            (_, None) => bail!("a list of outputs makes a .zip"),
            (_, Some(Output::Color)) => {
                bail!("a picture must end in .png, .jpg or .webp; for data, the request needs outputs")
            }
            (_, Some(output)) => {
                bail!("the request's outputs make a {}", if output.is_grid() { ".tif or a .npy" } else { ".json" })
            }
        }
        Ok(())
    }
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
