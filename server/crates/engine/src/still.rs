//! Stills: a picture, and what else the request asks to have beside it.

use std::sync::Arc;
use std::time::Duration;

use farglobe_encode::{archive, encode};
use farglobe_memory::Claim;
use farglobe_protocol::frame::PassName;
use farglobe_protocol::{Output, Problem, RenderRequest};
use farglobe_world::{Aim, Effort, Selection};
use tokio::time::Instant;

use crate::job::Job;
use crate::outputs::{self, File, reports};
use crate::render_thread::Failure;
use crate::{Engine, Progress, Sources};

pub struct Still {
    pub bytes: Vec<u8>,
    pub media_type: &'static str,
    /// Empty unless the request allowed a partial picture, and it is one.
    pub missing: Vec<String>,
    pub stages: Stages,
    pub sources: Sources,
}

/// Where a picture's time went.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stages {
    /// Selecting content and waiting for it.
    pub load: Duration,
    /// Waiting for the render thread.
    pub queue: Duration,
    pub draw: Duration,
    pub encode: Duration,
}

impl Engine {
    pub async fn render(&self, request: &RenderRequest, progress: impl Fn(Progress)) -> Result<Still, Problem> {
        let mut job = Job::new(self, &request.subject, request.patience)?;
        job.sources = Some(Sources::default());
        let _room = job.room_for_outputs(request).await?;
        let (mut files, stages) = self.files(&mut job, request, progress).await?;
        let (bytes, media_type) = match files.pop_if(|_| request.outputs.lone().is_some()) {
            Some(file) => (file.bytes, file.media_type),
            None => (
                self.encode(|| archive(files.into_iter().map(|file| (file.name, file.bytes)).collect())).await?,
                "application/zip",
            ),
        };
        Ok(Still { bytes, media_type, missing: job.missing, stages, sources: job.sources.unwrap_or_default() })
    }

    pub(crate) async fn files(
        &self,
        job: &mut Job<'_>,
        request: &RenderRequest,
        progress: impl Fn(Progress),
    ) -> Result<(Vec<File>, Stages), Problem> {
        let wanted = request.outputs.list();
        let (mut files, mut stages) = (Vec::new(), Stages::default());
        if wanted.contains(&Output::Color) || wanted.contains(&Output::Report) {
            (files, stages) = self.picture(job, request, &wanted, &progress).await?;
        }
        if wanted.iter().any(|output| !matches!(output, Output::Color | Output::Report)) {
            let began = Instant::now();
            files.extend(self.data(job, &request.outputs, &progress).await?);
            stages.draw += began.elapsed();
        }
        Ok((files, stages))
    }

    async fn picture(
        &self,
        job: &mut Job<'_>,
        request: &RenderRequest,
        wanted: &[Output],
        progress: impl Fn(Progress),
    ) -> Result<(Vec<File>, Stages), Problem> {
        let (began, is_reported) = (Instant::now(), wanted.contains(&Output::Report));
        loop {
            let mut selection = job.select(Aim::picture(job.is_partial(), Effort::FULL), &progress).await?;
            if is_reported {
                keep_passes_apart(&mut selection);
            }
            let (selection, loaded) = (Arc::new(selection), Instant::now());
            let draw = async {
                let permit = self.0.pictures.acquire().await;
                Ok((loaded.elapsed(), job.viewing.draw(selection.clone()).await?, permit))
            };
            let (waited, drawn, _permit) = match job.in_time(draw).await? {
                Ok(done) => done,
                Err::<_, Failure>(failure) => {
                    job.retries.allow(failure)?;
                    continue;
                }
            };
            let (encoding, queue, drawn_at, passes) =
                (request.encoding, waited + drawn.queued, Instant::now(), drawn.passes().to_vec());
            let mut files = Vec::new();
            if wanted.contains(&Output::Color) {
                let bytes = job.in_time(self.encode(move || encode(&drawn.pixels(), encoding))).await??;
                files.push(File::new(Output::Color, encoding.format.media_type(), bytes));
            }
            let stages = Stages {
                load: loaded - began,
                queue,
                draw: (drawn_at - loaded).saturating_sub(queue),
                encode: drawn_at.elapsed(),
            };
            files.extend(
                is_reported.then(|| {
                    File::json(Output::Report, &reports::frame(&selection.frame, &passes, job.progress, stages))
                }),
            );
            return Ok((files, stages));
        }
    }
}

impl Job<'_> {
    /// Refused at once if they cannot fit. Hold it until the files are made.
    pub(crate) async fn room_for_outputs(&self, request: &RenderRequest) -> Result<Claim, Failure> {
        self.viewing.room_for(outputs::bytes_to_make(&request.outputs.list(), request.subject.size)).await
    }
}

fn keep_passes_apart(selection: &mut Selection) {
    use PassName::{Classification, Globe, Markers, Opaque, Sky, Tiles, Translucent, Volumes};
    for pane in &mut selection.frame.panes {
        pane.list
            .passes
            .get_or_insert_with(|| vec![Tiles, Globe, Classification, Sky, Opaque, Markers, Translucent, Volumes]);
    }
}
