//! `farglobe render`.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, bail};
use farglobe_engine::Progress;
use farglobe_protocol::{DataFormat, Format, Output, RenderRequest};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::cli::RenderOptions;

pub async fn render(options: RenderOptions) -> anyhow::Result<()> {
    let RenderOptions { request: path, output, engine: mut settings } = options;
    let ending = Ending::of(&output)?;
    let mut request = read_request(&path).with_context(|| path.display().to_string())?;
    ending.apply(&mut request).with_context(|| output.display().to_string())?;
    let cannot_write = || format!("cannot write {}", output.display());
    // Made first, to fail early; renamed last, so that there is never half a picture.
    let mut file = tempfile::Builder::new()
        .make_in(folder_of(&output), |path| std::fs::File::create_new(path))
        .with_context(cannot_write)?;

    settings.assets.get_or_insert_with(|| folder_of(&path).into());
    let engine = settings.start_engine(None)?;
    let style = ProgressStyle::with_template("{msg:8} {wide_bar} {pos}/{len} tiles, {elapsed}")?;
    // It draws itself only on a terminal.
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    let show = move |Progress { loaded, pending }| {
        bar.set_length((loaded + pending) as u64);
        bar.set_position(loaded as u64);
        bar.set_message(if pending > 0 { "loading" } else { "drawing" });
    };
    let (adapter, still) = tokio::try_join!(engine.adapter(), engine.render(&request, show))?;
    tracing::info!("adapter: {adapter}");
    still.missing.iter().for_each(|part| eprintln!("farglobe: the picture is partial: {part}"));
    file.write_all(&still.bytes).with_context(cannot_write)?;
    file.persist(&output).with_context(cannot_write)?;
    Ok(())
}

fn read_request(path: &Path) -> anyhow::Result<RenderRequest> {
    Ok(RenderRequest::from_json(farglobe_formats::json(&std::fs::read(path)?)?)?)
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

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
