//! One picture, as work.

use std::io::Write;

use farglobe_protocol::RenderRequest;

use super::{Made, Work, cannot_write};

pub fn work(request: RenderRequest) -> Work {
    Work::new("tiles", |engine, mut file, progress| async move {
        let report = |tiles: farglobe_engine::Progress| progress.set(tiles.loaded, tiles.loaded + tiles.pending);
        let still = engine.render(&request, report).await?;
        file.write_all(&still.bytes).map_err(cannot_write)?;
        Ok(Made::new(still.media_type, still.missing))
    })
}
