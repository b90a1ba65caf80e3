//! `farglobe inspect`, and the sources that `farglobe render` takes in place of a request.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use farglobe_engine::Engine;
use farglobe_formats::Signature;
use farglobe_formats::service::listed;
use farglobe_protocol::{InspectRequest, Inspection, Role, parse};
use serde_json::{Value, json};

use crate::cli::{InspectOptions, SourceOptions};
use crate::listing::{as_url, sources_in};

pub async fn inspect(InspectOptions { url, json, source, mut engine }: InspectOptions) -> anyhow::Result<()> {
    let had_assets = engine.assets.is_some();
    let request = request_for(&url, &source, &mut engine.assets)?;
    let found = engine.start_engine(None)?.inspect(request, None).await?;
    let folder = engine.assets.as_deref().filter(|_| !had_assets);
    let text = if json { serde_json::to_string_pretty(&found)? } else { summary(&found, folder)? };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

/// Whether the argument of `render` is something to inspect, and not a request.
pub fn is_source(argument: &Path, assets: Option<&Path>) -> bool {
    let holds_one = || {
        let mut head = Vec::new();
        std::fs::File::open(argument).ok()?.take(Signature::HEAD_BYTES as u64).read_to_end(&mut head).ok()?;
        Signature::of_binary(&head).or_else(|| match head.starts_with(&[0x1f, 0x8b]) {
            true => Some(Signature::Zip),
            false => Signature::of(&Signature::may_be_text(&head).then(|| std::fs::read(argument).ok())??),
        })
    };
    match argument.metadata() {
        Ok(entry) => entry.is_dir() || entry.is_file() && holds_one().is_some(),
        Err(_) => {
            let text = argument.to_string_lossy();
            text.contains("://") || text.contains('{') || assets.is_some_and(|folder| folder.join(argument).exists())
        }
    }
}

/// The scene that shows a source, unless that cannot be.
pub async fn scene_for(engine: &Engine, request: InspectRequest) -> anyhow::Result<Value> {
    let found = engine.inspect(request, None).await?;
    found.scene.with_context(|| found.faults.join("; "))
}

/// A local source makes its own folder the assets folder, unless there is one.
pub fn request_for(
    argument: &str,
    options: &SourceOptions,
    assets: &mut Option<PathBuf>,
) -> anyhow::Result<InspectRequest> {
    let mut source = if argument.contains("://") { json!({"url": argument}) } else { local_source(argument, assets)? };
    for member in &options.with {
        let (name, value) = member.split_once('=').context("--with: expected NAME=VALUE")?;
        let is_text = ["layer", "layers", "style", "styles", "time", "tileMatrixSet", "subdomains"].contains(&name);
        source[name] = serde_json::from_str(value)
            .ok()
            .filter(|json: &Value| !(is_text && json.is_number()))
            .unwrap_or(value.into());
    }
    // The name of a folder of tiles is lost when it becomes the assets folder.
    let by_name = (source["type"] == "xyz" && Role::is_terrain_by_name(argument)).then_some("terrain");
    Ok(parse("arguments", &json!({"source": source, "role": options.role.as_deref().or(by_name)}))?)
}

fn local_source(argument: &str, assets: &mut Option<PathBuf>) -> anyhow::Result<Value> {
    // What follows the last part that exists is a template, or a path inside a package.
    let roots = assets.iter().map(PathBuf::as_path).chain([Path::new(".")]);
    let fixed = |root: &Path| {
        let path = root.join(argument);
        let existing = path.ancestors().find(|above| above.exists())?;
        let rest = path.strip_prefix(existing).ok()?.to_string_lossy().into_owned();
        (rest.is_empty() || existing.is_file() || rest.contains('{')).then_some((existing.canonicalize().ok()?, rest))
    };
    let (path, rest) = { roots }.find_map(fixed).with_context(|| format!("{argument}: no such file or folder"))?;
    let own_folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
    let root = assets.get_or_insert_with(|| own_folder.into());
    let root = root.canonicalize().with_context(|| format!("cannot open {}", root.display()))?;
    let below = path.strip_prefix(&root).ok().with_context(|| format!("{argument}: lies outside --assets"))?;
    let url = |last: &str| {
        let names = below.iter().map(|name| as_url(&name.to_string_lossy())).chain([last.to_owned()]);
        Vec::from_iter(names.filter(|name| !name.is_empty())).join("/")
    };
    if path.is_file() {
        return Ok(json!({"url": url(&rest)}));
    }
    // Only its folders tell where a template's tiles begin.
    let (mut sources, _) = sources_in(&path);
    sources.retain(|source| rest.is_empty() || source["url"] == *rest);
    let describes_the_folder = |source: &Value| {
        ["tileset.json", "layer.json", "tilemapresource.xml"].iter().any(|name| source["url"] == *name)
    };
    let mut source = match (sources.iter().position(describes_the_folder), sources.len()) {
        (Some(index), _) => sources.swap_remove(index),
        (None, 1) => sources.remove(0),
        _ if !rest.is_empty() => json!({"url": rest}),
        _ => bail!(
            "{argument}: name one of the sources in it: {}",
            listed(sources.iter().filter_map(|source| source["url"].as_str()))
        ),
    };
    source["url"] = url(source["url"].as_str().unwrap_or_default()).into();
    Ok(source)
}

fn summary(found: &Inspection, assets: Option<&Path>) -> anyhow::Result<String> {
    let role = json!(found.role);
    let mut lines = vec![("Source", found.description.clone()), ("Role", role.as_str().unwrap_or_default().into())];
    let edges = |[west, south, east, north]: [f64; 4]| format!("{west} to {east} east, {south} to {north} north");
    lines.push(("Lies", found.rectangle.map_or("nowhere that it says".into(), edges)));
    lines.extend(found.levels.map(|[first, last]| ("Levels", format!("{first} to {last}"))));
    lines.extend(found.times.iter().map(|[first, last]| ("Times", format!("{first} to {last}"))));
    lines.extend((!found.layers.is_empty()).then(|| ("Layers", listed(found.layers.iter().map(String::as_str)))));
    lines.extend(found.credits.iter().map(|credit| ("Credit", credit.clone())));
    lines.extend(found.faults.iter().map(|fault| ("Fault", fault.clone())));
    lines.extend(found.faults.is_empty().then(|| ("Faults", "none found".into())));
    lines.extend(assets.map(|folder| ("Assets", folder.display().to_string())));
    // A source's own words must not drive the terminal.
    let line = |(label, text): (&str, String)| format!("{label:8}{}\n", text.replace(char::is_control, " "));
    let scene = found.scene.as_ref().map(serde_json::to_string_pretty).transpose()?;
    Ok(String::from_iter(lines.into_iter().map(line)) + "\n" + scene.as_deref().unwrap_or("It cannot be shown."))
}
