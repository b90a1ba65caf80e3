//! Finding the sources in a folder by their names.

use std::path::Path;

use farglobe_engine::is_package_name;
use farglobe_geo::{TileId, Tiling};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

const MAX_ENTRIES_READ: usize = 100_000;
const MAX_DEPTH: usize = 8;
/// What would not stand for itself in a URL's path.
const RESERVED: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'#').add(b':').add(b'\\').add(b'{').add(b'}');

/// Each as it would stand in a scene, and whether those are all.
pub fn sources_in(folder: &Path) -> (Vec<Value>, bool) {
    let mut search = Search { sources: Vec::new(), entries_left: MAX_ENTRIES_READ };
    search.enter(folder, "", 0, false);
    (search.sources, search.entries_left > 0)
}

/// A file's name as a part of a URL's path.
pub fn as_url(name: &str) -> String {
    utf8_percent_encode(name, RESERVED).to_string()
}

struct Search {
    sources: Vec<Value>,
    entries_left: usize,
}

impl Search {
    /// The names of its folders and of its files. Links are left out, since they may lead anywhere.
    fn read(&mut self, folder: &Path) -> [Vec<String>; 2] {
        let mut names = [Vec::new(), Vec::new()];
        for entry in folder.read_dir().into_iter().flatten().flatten().take(self.entries_left) {
            self.entries_left -= 1;
            if let (Ok(kind), Ok(name)) = (entry.file_type(), entry.file_name().into_string())
                && !kind.is_symlink()
                && !name.starts_with('.')
            {
                names[usize::from(!kind.is_dir())].push(name);
            }
        }
        names.iter_mut().for_each(|names| names.sort());
        names
    }

    fn enter(&mut self, folder: &Path, prefix: &str, depth: usize, is_in_tileset: bool) {
        let [folders, files] = self.read(folder);
        let url = |name: &str| format!("{prefix}{}", as_url(name));
        let found = self.sources.len();
        self.sources
            .extend(files.iter().filter_map(|name| Some(json!({"type": described_by(name)?, "url": url(name)}))));
        let is_one_source = depth > 0 && self.sources.len() > found;
        let packages = files.iter().filter(|name| is_package_name(name) && vector_type(name).is_none());
        self.sources.extend(packages.map(|name| json!({"type": "tileset", "url": url(name)})));
        self.sources
            .extend(files.iter().filter_map(|name| Some(json!({"type": raster_type(name)?, "url": url(name)}))));
        // Beside or below a tileset, GeoJSON may be its tiles.
        let is_in_tileset = is_in_tileset || files.iter().any(|name| described_by(name) == Some("tileset"));
        let vectors = files.iter().filter(|_| !is_in_tileset || depth == 0);
        self.sources.extend(vectors.filter_map(|name| Some(json!({"type": vector_type(name)?, "url": url(name)}))));
        if is_one_source {
            return;
        }
        // Below a tileset, models are its tiles.
        let models = files.iter().filter(|name| !is_in_tileset && is_model(name));
        self.sources.extend(models.map(|name| json!({"type": "model", "url": url(name)})));
        let levels: Vec<u32> =
            folders.iter().filter_map(|name| name.parse().ok().filter(|&level| level <= 30)).collect();
        let (first, last) = (levels.iter().min(), levels.iter().max());
        if let Some((extension, rectangle)) = first.and_then(|&level| self.tiles_of(folder, level)) {
            let url = format!("{prefix}{{z}}/{{x}}/{{y}}.{extension}");
            let mut source = json!({"type": "xyz", "url": url, "minimumLevel": first, "maximumLevel": last});
            if first > Some(&0) {
                source["rectangle"] = json!(rectangle);
            }
            return self.sources.push(source);
        }
        // Beside a model, pictures are its textures.
        if !files.iter().any(|name| is_model(name)) {
            let pictures = files.iter().filter(|name| picture_extension(name).is_some());
            self.sources.extend(pictures.map(|name| json!({"type": "single", "url": url(name)})));
        }
        for name in folders.iter().filter(|_| depth < MAX_DEPTH) {
            self.enter(&folder.join(name), &format!("{}/", url(name)), depth + 1, is_in_tileset);
        }
    }

    /// The extension of a level's tiles, and the degrees that they span.
    fn tiles_of(&mut self, folder: &Path, level: u32) -> Option<(String, [f64; 4])> {
        let folder = folder.join(level.to_string());
        let number = |name: &str| name.split('.').next()?.parse().ok().filter(|&number: &u32| number < 1 << level);
        let (mut extension, mut areas) = (None, Vec::new());
        let [columns, _] = self.read(&folder);
        for (column, x) in columns.iter().filter_map(|name| Some((name, number(name)?))) {
            let [_, rows] = self.read(&folder.join(column));
            extension = extension.or_else(|| rows.iter().find_map(|name| picture_extension(name).map(String::from)));
            areas.extend(
                rows.iter()
                    .filter_map(|name| Some(Tiling::WebMercator.rectangle(TileId { level, x, y: number(name)? }))),
            );
        }
        let edges = areas.into_iter().reduce(|a, b| a.union(&b))?.to_degrees();
        Some((extension?, edges.map(|edge| (edge * 1e9).round() / 1e9)))
    }
}

fn described_by(name: &str) -> Option<&'static str> {
    match name.to_lowercase().as_str() {
        "layer.json" => Some("quantizedMesh"),
        "tilemapresource.xml" => Some("tms"),
        name => (name.contains("tileset") && name.ends_with(".json")).then_some("tileset"),
    }
}

fn vector_type(name: &str) -> Option<&'static str> {
    match name.rsplit_once('.')?.1.to_lowercase().as_str() {
        "geojson" | "topojson" => Some("geojson"),
        "kml" | "kmz" => Some("kml"),
        "czml" => Some("czml"),
        _ => None,
    }
}

fn raster_type(name: &str) -> Option<&'static str> {
    match name.rsplit_once('.')?.1.to_lowercase().as_str() {
        "tif" | "tiff" => Some("geotiff"),
        "pmtiles" => Some("pmtiles"),
        "mbtiles" => Some("mbtiles"),
        _ => None,
    }
}

fn is_model(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| ["glb", "gltf"].contains(&extension.to_lowercase().as_str()))
}

fn picture_extension(name: &str) -> Option<&str> {
    let (_, extension) = name.rsplit_once('.')?;
    ["png", "jpg", "jpeg", "webp"].contains(&extension.to_lowercase().as_str()).then_some(extension)
}
