//! `farglobe tiles`.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, ensure};
use farglobe_protocol::{Document, Patience, Subject, TileSet};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::cli::TilesOptions;
use crate::render::{folder_of, read_json};
use crate::scenes::tile_json;
use crate::work::{Progress, terminal};

const MAX_TILES: u64 = 10_000_000;
/// So that loading, drawing and encoding overlap.
const AT_ONCE: usize = 4;

pub async fn write_tiles(options: TilesOptions) -> anyhow::Result<()> {
    let (set, path, output) = (TileSet::read(&options.parameters())?, &options.request, &options.output);
    let count = set.count();
    ensure!(
        count <= MAX_TILES,
        "that is {count} tiles, and the most is {MAX_TILES}: lower --max-zoom, or give --bounds"
    );
    let document = Document::new(read_json::<serde_json::Value>(path)?).with_context(|| path.display().to_string())?;
    let mut settings = options.engine;
    settings.assets.get_or_insert_with(|| folder_of(path).into());
    let (engine, progress) = (settings.start_engine(None)?, Progress::new("tiles"));
    let make = async |(tile, name): (farglobe_protocol::Tile, String)| {
        let subject = Subject { document: document.clone(), size: tile.size(), uploads: None };
        let still = engine.map_tile(&subject, tile.grid(), tile.encoding(), Patience::default()).await;
        write_whole(&output.join(&name), &still.context(name)?.bytes)
    };
    let work = async {
        let (mut made, mut done) = (std::pin::pin!(stream::iter(set.tiles()).map(&make).buffered(AT_ONCE)), 0);
        while made.try_next().await?.is_some() {
            done += 1;
            progress.set(done, count as usize);
        }
        let base = options.base_url.map_or(String::new(), |url| format!("{}/", url.trim_end_matches('/')));
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let description = tile_json(&engine, (&name, document.clone()), set, [&base, ""]).await?;
        // Last, so that its presence says that the set is whole.
        write_whole(&output.join("tiles.json"), format!("{description:#}\n").as_bytes())
    };
    terminal::watch(&progress, work).await
}

fn write_whole(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let write = || {
        std::fs::create_dir_all(folder_of(path))?;
        let mut file = terminal::unfinished_file(folder_of(path))?;
        file.write_all(bytes)?;
        anyhow::Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
