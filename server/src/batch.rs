//! `farglobe batch`.

use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use farglobe_protocol::{Problem, RenderRequest};
use serde_json::Value;

use crate::cli::{BatchOptions, Shard};
use crate::render::{folder_of, read_json};
use crate::work::batch::{self, Batch, Folder, Row, Views};
use crate::work::{Progress, film, terminal};

const MAX_ROWS: usize = 1_000_000;
/// The report has them all.
const FAULTS_SHOWN: usize = 20;

pub async fn run(options: BatchOptions) -> anyhow::Result<()> {
    let BatchOptions { request: path, views, output, shard: Shard { index, count }, overwrite, engine: mut settings } =
        options;
    let rows = views.as_deref().map(|file| read_rows(file).with_context(|| file.display().to_string())).transpose()?;
    let (request, views, mut shared) = read(read_json(&path)?, rows).with_context(|| path.display().to_string())?;
    shared.extend(settings.sources().map(|source| format!("\n{}={}", source.name(), source.address())));
    settings.limits().check(&request.subject)?;
    let cannot_write = format!("cannot write to {}", output.display());
    let assets = settings.assets.get_or_insert_with(|| folder_of(&path).into()).clone();
    let engine = settings.start_engine(None)?;
    let mut folder = Folder::open(&output, &assets, &shared).context(cannot_write.clone())?;
    tracing::info!("adapter: {}", engine.adapter().await?);

    folder.is_of_flight = matches!(views, Views::Flight(_));
    let mut batch = Batch::new(&engine, request, views).await?;
    if folder.is_of_flight {
        folder.remove_frames_from(batch.rows.len()).context(cannot_write.clone())?;
    }
    // Neighbouring rows tend to share content, so a shard takes a run of them.
    let [first, end] =
        [index, index + 1].map(|part| (batch.rows.len() as u64 * u64::from(part) / u64::from(count)) as usize);
    batch.rows = batch.rows.drain(first..end).collect();
    if !overwrite {
        folder.drop_finished(&mut batch.rows);
    }
    let (tried, progress, kept_in, fault) =
        (batch.rows.len(), Progress::new("views"), folder.clone(), cannot_write.clone());
    let work = batch.run(&progress, move |row, shot| {
        kept_in.keep(row, &shot).map_err(|error| Problem::new(500, format!("{fault}: {}: {error}", row.name)))
    });
    let faults = terminal::watch(&progress, async { Ok(work.await?) }).await?;

    let report = if count == 1 { "failures.jsonl".into() } else { format!("failures-{index}-of-{count}.jsonl") };
    folder.write_report(&report, &batch::report(&faults)).context(cannot_write)?;
    faults.iter().take(FAULTS_SHOWN).for_each(|fault| eprintln!("farglobe: {}", fault.detail));
    let failed = faults.iter().filter(|fault| fault.is_failure()).count();
    println!("{} made, {} there already, {failed} failed", tried - failed, end - first - tried);
    ensure!(failed == 0, "{failed} of {} views failed; see {}", end - first, output.join(report).display());
    Ok(())
}

fn read_rows(file: &Path) -> anyhow::Result<Vec<Row>> {
    batch::read_rows(&std::fs::read(file)?, MAX_ROWS).map_err(|cause| anyhow!(cause))
}

/// Also gives the text of all that decides a view's files, apart from its row.
fn read(mut json: Value, rows: Option<Vec<Row>>) -> anyhow::Result<(RenderRequest, Views, String)> {
    let (flight, own_rows) = (film::take_flight(&mut json)?, batch::take_views(&mut json)?);
    let request = RenderRequest::from_json(json.clone())?;
    let views = match (flight, own_rows, rows) {
        (Some(flight), None, None) => Views::Flight(film::Plan::new(flight, &request)?),
        (None, Some(rows), None) | (None, None, Some(rows)) => Views::Rows(rows),
        (None, None, None) => bail!("has no views and no flight; name a CSV or JSON Lines file of cameras after it"),
        _ => bail!("has views or a flight of its own, so it takes no file of cameras"),
    };
    json.as_object_mut()
        .iter_mut()
        .for_each(|members| members.retain(|name, _| name != "timeout" && name != "onError"));
    Ok((request, views, json.to_string()))
}
