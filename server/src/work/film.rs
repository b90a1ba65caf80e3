//! A request with a `flight`: an MP4, or numbered images.

use std::time::Instant;

use farglobe_encode::{Film, HAS_H264, can_encode};
use farglobe_engine::{Engine, Series};
use farglobe_protocol::stream::Codec;
use farglobe_protocol::{Document, Flight, Limits, Output, Problem, RenderRequest, Sent, Size};
use farglobe_world::Route;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Map, Value};

use super::batch::{self, Row, Views};
use super::{Made, Progress, Work, WorkFile, note_missing, take};
use crate::metrics;

pub fn is_asked(request: &Value, extension: Option<&str>) -> bool {
    request.get("flight").is_some() || extension.map_or(request["format"] == "mp4", |given| given == "mp4")
}

pub fn read(mut sent: Sent, extension: Option<&str>, limits: Limits) -> Result<Work, Problem> {
    let json = &mut sent.json;
    let is_video = match extension {
        Some(given @ ("mp4" | "zip")) => given == "mp4",
        Some(_) => {
            return Err(Problem::invalid(
                "flight",
                "makes a .mp4, or a .zip of images; farglobe batch makes a folder of them",
            ));
        }
        None => json.get("format").map_or(json.get("outputs").is_none(), |format| format == "mp4"),
    };
    let flight = take_flight(json)?.ok_or_else(|| Problem::invalid("format", "mp4 needs a flight"))?;
    let request = RenderRequest::from_json(sent)?;
    limits.check(&request.subject)?;
    let plan = Plan::new(flight, &request)?;
    if !is_video {
        return Ok(batch::archive(request, Views::Flight(plan)));
    }
    check_video(request.subject.size)?;
    if request.outputs.lone() != Some(Output::Color) {
        return Err(Problem::invalid("outputs", "an mp4 holds the picture alone; numbered images can have data too"));
    }
    Ok(Work::new("frames", |engine, file, progress| record(engine, request, plan, file, progress)))
}

/// Leaves the request of one frame.
pub fn take_flight(json: &mut Value) -> Result<Option<Flight>, Problem> {
    let Some(flight) = take(json, "flight") else { return Ok(None) };
    if json.get("views").is_some() {
        return Err(Problem::invalid("views", "a request takes a flight or views, not both"));
    }
    if json["format"] == "mp4" {
        take(json, "format");
    }
    Flight::from_json(flight).map(Some)
}

fn check_video(size: Size) -> Result<(), Problem> {
    if !HAS_H264 {
        return Err(Problem::invalid(
            "format",
            "this build has no H.264; ask for png, jpeg or webp to get numbered images",
        ));
    }
    let pixels @ [width, height] = size.pixels();
    if !can_encode(Codec::H264, pixels, false) || (width | height) % 2 == 1 {
        let cause =
            format!("an mp4 has even sides, from 16 x 16 to 3840 x 2160 either way up, and not {width} x {height}");
        return Err(Problem::invalid("width, height", cause));
    }
    Ok(())
}

/// A flight whose keyframes are known to be sound.
pub struct Plan {
    flight: Flight,
    scene: Document,
    cameras: Vec<Map<String, Value>>,
}

impl Plan {
    pub fn new(flight: Flight, request: &RenderRequest) -> Result<Self, Problem> {
        let scene = request.subject.document.clone();
        flight.cameras(&scene).map(|cameras| Self { flight, scene, cameras })
    }

    pub fn frames(&self) -> usize {
        self.flight.frames()
    }

    /// One for each frame, and what was missing of the ground that they are lifted over.
    pub async fn rows(
        &self,
        series: &Series,
    ) -> Result<(impl Iterator<Item = Row> + Send + use<>, Vec<String>), Problem> {
        let (timeline, mut stations) = (self.flight.timeline(self.scene.scene()), Vec::new());
        for (i, (keyframe, camera)) in self.flight.keyframes.iter().zip(&self.cameras).enumerate() {
            let within = |problem: Problem| Problem::new(problem.status, format!("flight.keyframes[{i}]: {problem}"));
            let document = self.scene.seen_by(camera.clone()).map_err(within)?.at(timeline(keyframe.at.0));
            stations.push(series.station(&document).await.map_err(within)?);
            tokio::task::yield_now().await;
        }
        let mut route = Route::new(&self.flight, self.scene.scene(), &self.cameras, &stations);
        let fps = self.flight.fps.0;
        let moments = (0..self.frames()).map(move |frame| frame as f64 / fps);
        let eyes = route.eyes(self.scene.scene(), moments.clone());
        let clearances = series.clearances(&self.scene, &eyes).await?;
        route.lift_over(&clearances.made);
        Ok((
            moments.enumerate().map(move |(frame, at)| Row::frame(frame, route.camera_at(at), timeline(at))),
            clearances.missing,
        ))
    }
}

async fn record(
    engine: Engine,
    request: RenderRequest,
    plan: Plan,
    file: WorkFile,
    progress: Progress,
) -> Result<Made, Problem> {
    let (frames, fps, quality) = (plan.frames(), plan.flight.fps.0, request.encoding.quality);
    progress.set(0, frames);
    let (series, scene) = (&Series::new(&engine, request), &plan.scene);
    let (rows, mut missing) = plan.rows(series).await?;
    // Drawing goes on while a frame is encoded.
    let (to_encode, mut drawn) = tokio::sync::mpsc::channel(1);
    let draw = async move {
        let shoot =
            |row: Row| async move { series.pixels(&row.document(scene)?).await.map_err(|problem| row.blame(&problem)) };
        let mut shots = stream::iter(rows).map(shoot).buffered(series.at_once());
        while let Some(shot) = shots.try_next().await? {
            let _ = to_encode.send(shot).await;
        }
        Ok::<_, Problem>(())
    };
    let encode = async {
        let mut film = engine.encode(move || Film::new(file, frames, fps, quality)).await?;
        let mut done = 0;
        while let Some(shot) = drawn.recv().await {
            note_missing(&mut missing, shot.missing);
            let began = Instant::now();
            film = engine.encode(move || film.add(&shot.made.pixels()).map(|()| film)).await?;
            metrics::stage("film", ("encode", began.elapsed()));
            done += 1;
            progress.set(done, frames);
        }
        Ok(film)
    };
    let ((), film) = tokio::try_join!(draw, encode)?;
    engine.encode(|| film.finish()).await?;
    Ok(Made::new("video/mp4", missing))
}
