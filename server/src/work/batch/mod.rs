//! One scene from many cameras: the same files for each, in a ZIP or a folder.

mod folder;
mod row;
mod sheet;

use std::sync::Arc;

use farglobe_encode::Archive;
use farglobe_engine::{Engine, File, Series, Shot, shortage};
use farglobe_memory::Claim;
use farglobe_protocol::{Limits, Problem, RenderRequest, Sent};
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;

pub use folder::Folder;
pub use row::{Row, read_rows};

use super::film::Plan;
use super::{Made, Progress, Work, note_missing, take};
use crate::aside::aside;

/// In a request; a file may have more.
const MAX_VIEWS: usize = 100_000;
/// What a row of a flight takes in memory.
const ROW_BYTES: usize = 512;

pub enum Views {
    Rows(Vec<Row>),
    Flight(Plan),
}

pub fn is_asked(request: &Value, _: Option<&str>) -> bool {
    request.get("views").is_some()
}

pub fn read(mut sent: Sent, extension: Option<&str>, limits: Limits) -> Result<Work, Problem> {
    if extension.is_some_and(|given| given != "zip") {
        return Err(Problem::invalid("views", "makes a .zip; farglobe batch makes a folder"));
    }
    let rows = take_views(&mut sent.json)?.unwrap_or_default();
    let request = RenderRequest::from_json(sent)?;
    limits.check(&request.subject)?;
    Ok(archive(request, Views::Rows(rows)))
}

/// Leaves the request of one view.
pub fn take_views(json: &mut Value) -> Result<Option<Vec<Row>>, Problem> {
    let read = |views| match views {
        Value::String(text) => read_rows(text.as_bytes(), MAX_VIEWS),
        Value::Array(rows) => row::number(rows.into_iter().map(|row| (None, Ok(row))), MAX_VIEWS),
        _ => Err("must be a list of cameras, or the text of a CSV or JSON Lines file".into()),
    };
    take(json, "views").map(read).transpose().map_err(|cause| Problem::invalid("views", cause))
}

/// A row that failed, or whose picture is partial.
#[derive(Serialize)]
pub struct Fault {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    /// 206 for a partial picture.
    status: u16,
    pub detail: String,
}

impl Fault {
    const PARTIAL: u16 = 206;

    pub fn is_failure(&self) -> bool {
        self.status != Self::PARTIAL
    }
}

/// JSON Lines.
pub fn report(faults: &[Fault]) -> Vec<u8> {
    String::from_iter(faults.iter().map(|fault| format!("{}\n", serde_json::json!(fault)))).into_bytes()
}

pub struct Batch {
    series: Series,
    request: RenderRequest,
    pub rows: Vec<Row>,
    /// Otherwise a row that fails is reported, and the rest go on.
    pub is_all_or_nothing: bool,
    /// Of the ground that a flight was lifted over. Any frame may be the worse for it.
    missing: Vec<String>,
    claim: Claim,
}

impl Batch {
    pub async fn new(engine: &Engine, request: RenderRequest, views: Views) -> Result<Self, Problem> {
        let (series, claim) = (Series::new(engine, request.clone()), engine.claim());
        let (rows, missing) = match views {
            Views::Rows(rows) => (rows, Vec::new()),
            Views::Flight(plan) => {
                claim.grow(plan.frames() * ROW_BYTES).map_err(|full| shortage("flight", full))?;
                plan.rows(&series).await.map(|(rows, missing)| (rows.collect(), missing))?
            }
        };
        Ok(Self { series, request, rows, is_all_or_nothing: false, missing, claim })
    }

    /// `keep` is given each row's files under their final names. It may block.
    pub async fn run(
        mut self,
        progress: &Progress,
        keep: impl Fn(&Row, Shot<Vec<File>>) -> Result<(), Problem> + Send + Sync + 'static,
    ) -> Result<Vec<Fault>, Problem> {
        let (rows, keep) = (std::mem::take(&mut self.rows), Arc::new(keep));
        let (total, mut done, mut faults, batch) = (rows.len(), 0, Vec::new(), &self);
        progress.set(0, total);
        let make = |row: Row| {
            let keep = keep.clone();
            async move {
                let shot = batch.shoot(&row).await;
                let (name, line) = (row.name.clone(), row.line);
                let problem = match shot {
                    Ok(shot) => {
                        let missing = &shot.missing;
                        let problem =
                            Problem::new(Fault::PARTIAL, format!("the picture is partial: {}", missing.join("; ")));
                        let problem = (!missing.is_empty()).then(|| row.blame(&problem));
                        aside(move || keep(&row, shot)).await?;
                        problem
                    }
                    Err(problem) if batch.is_all_or_nothing => return Err(row.blame(&problem)),
                    Err(problem) => Some(row.blame(&problem)),
                };
                Ok(problem.map(|problem| Fault { name, line, status: problem.status, detail: problem.detail().into() }))
            }
        };
        let mut outcomes = stream::iter(rows).map(make).buffer_unordered(self.series.at_once());
        while let Some(fault) = outcomes.try_next().await? {
            // It is also written out, once more.
            let bytes = fault.as_ref().map_or(0, |fault| 2 * (fault.detail.len() + size_of::<Fault>()));
            self.claim.grow(bytes).map_err(|full| shortage("the report of failed views", full))?;
            faults.extend(fault);
            done += 1;
            progress.set(done, total);
            // A run of faulty rows waits for nothing else.
            tokio::task::coop::consume_budget().await;
        }
        faults.sort_by(|a, b| (a.line, &a.name).cmp(&(b.line, &b.name)));
        Ok(faults)
    }

    async fn shoot(&self, row: &Row) -> Result<Shot<Vec<File>>, Problem> {
        let mut shot = self.series.files(&row.document(&self.request.subject.document)?).await?;
        note_missing(&mut shot.missing, self.missing.clone());
        for file in &mut shot.made {
            let own = file.name.replace(".jpeg", ".jpg").replace(".tiff", ".tif");
            let ending = own
                .split_once('.')
                .filter(|_| self.request.outputs.lone().is_some())
                .map_or(&*own, |(_, ending)| ending);
            file.name = format!("{}.{ending}", row.name);
        }
        Ok(shot)
    }
}

/// A film with a frame left out would be passed off as whole, so only rows may fail.
pub fn archive(request: RenderRequest, views: Views) -> Work {
    let is_film = matches!(views, Views::Flight(_));
    Work::new(if is_film { "frames" } else { "views" }, move |engine, file, progress| async move {
        let batch = Batch { is_all_or_nothing: is_film, ..Batch::new(&engine, request, views).await? };
        let (total, zip) = (batch.rows.len(), Arc::new(Mutex::new(Archive::new(std::io::BufWriter::new(file)))));
        let shared = zip.clone();
        let keep = move |_: &Row, shot: Shot<Vec<File>>| {
            let added = shot.made.iter().try_for_each(|file| shared.lock().add(&file.name, &file.bytes));
            added.map_err(|error| Problem::new(500, error))
        };
        let faults = batch.run(&progress, keep).await?;
        let failed_views = faults.iter().filter(|fault| fault.is_failure()).count();
        if failed_views == total {
            return Err(Problem::new(faults[0].status, format!("every view failed; {}", faults[0].detail)));
        }
        let mut missing = Vec::new();
        note_missing(&mut missing, faults.iter().map(|fault| fault.detail.clone()));
        let mut zip = Arc::into_inner(zip).expect("the batch has ended").into_inner();
        let finish = move || {
            if !faults.is_empty() {
                zip.add("failures.jsonl", &report(&faults))?;
            }
            zip.finish().map(drop)
        };
        engine.encode(finish).await?;
        Ok(Made { media_type: "application/zip", missing, failed_views })
    })
}
