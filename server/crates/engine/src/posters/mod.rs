//! Posters, panoramas and maps: pictures that are drawn a block at a time, and written out a band at a time.

mod canvas;
mod map;
mod map_markers;
mod panorama;
mod parts;

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::sync::Arc;
use std::time::Instant;

use farglobe_content::Demand;
use farglobe_encode::{Band, Pixels, Samples, Sheet, encode};
use farglobe_geo::Body;
use farglobe_geo::Ephemeris;
use farglobe_protocol::{Encoding, Layout, MapGrid, Patience, PosterRequest, Problem, Scene, Size, Subject};
use farglobe_render::Margin;
use farglobe_world::{Aim, Effort, Outcome, Selection, select};
use tokio::sync::{mpsc, oneshot};

use canvas::{Canvas, Rect, blocks_of};
use map::Map;
use panorama::Panorama;
use parts::{Overlays, Parted};

use crate::job::Job;
use crate::{Drawn, Engine, Stages, Still};

/// Low, since a band of them is held whole. Both sides are multiples of any `Margin::step`.
const BLOCK: [u32; 2] = [2048, 512];
const WIDEST_MARGIN: u32 = 1024;
/// One is being drawn while one waits and one is encoded.
const BANDS_HELD: usize = 3;

/// One job, which loads and draws many views in turn. Each has the whole of its timeout.
struct Studio<'a> {
    engine: &'a Engine,
    job: Job<'a>,
    margin: Margin,
    /// Of all that has been loaded.
    credits: BTreeSet<String>,
}

impl<'a> Studio<'a> {
    fn new(engine: &'a Engine, subject: &Subject, patience: Patience) -> Result<Self, Problem> {
        let margin = Margin::of(&subject.document.scene().post_processing, subject.size.pixel_ratio);
        if margin.pixels > WIDEST_MARGIN {
            let cause = format!("reaches {} pixels, and between parts the most is {WIDEST_MARGIN}", margin.pixels);
            return Err(Problem::invalid("postProcessing", cause));
        }
        // Its own size is past a still's limits.
        let small = Subject { size: Size { width: 1, height: 1, pixel_ratio: 1.0 }, ..subject.clone() };
        Ok(Self { engine, job: Job::new(engine, &small, patience)?, margin, credits: BTreeSet::new() })
    }

    fn scene(&self) -> Arc<Scene> {
        self.job.subject.document.scene().clone()
    }

    fn aim(&self) -> Aim {
        Aim::picture(self.job.is_partial(), Effort::FULL)
    }

    async fn load<T: Send + 'static>(
        &mut self,
        pass: impl Fn(&Scene, Ephemeris, &mut Demand) -> Outcome<T> + Send + Sync + 'static,
    ) -> Result<T, Problem> {
        let credited = move |scene: &Scene, ephemeris, demand: &mut Demand| {
            let Outcome { found, mut report, byte_size } = pass(scene, ephemeris, demand);
            Outcome { found: (found, std::mem::take(&mut report.credits)), report, byte_size }
        };
        self.job.restart_timeout();
        let (found, credits) = self.job.load(credited, |_| {}).await?;
        self.credits.extend(credits);
        Ok(found)
    }

    async fn draw(
        &mut self,
        pass: impl Fn(&Scene, Ephemeris, &mut Demand) -> Outcome<Selection> + Clone + Send + Sync + 'static,
    ) -> Result<(Drawn, Arc<Selection>), Problem> {
        loop {
            let selection = Arc::new(self.load(pass.clone()).await?);
            match self.job.in_time(self.job.viewing.draw(selection.clone())).await? {
                Ok(drawn) => return Ok((drawn, selection)),
                Err(failure) => self.job.retries.allow(failure)?,
            }
        }
    }

    /// On a thread of the encoding pool.
    async fn compute<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Problem> {
        self.engine.encode(|| Ok(work())).await
    }
}

enum Painter {
    Flat(Box<Parted>, Overlays),
    Round(Box<Panorama>, Overlays),
    Map(Box<Map>),
}

impl Painter {
    async fn new(studio: &mut Studio<'_>, size: Size, layout: Layout) -> Result<Self, Problem> {
        if let Layout::Map { grid, is_surface } = layout {
            let split = studio.scene().split_position.0 * f64::from(size.pixels()[0]);
            return Ok(Self::Map(Map::new(studio, grid, size, is_surface, split).into()));
        }
        let aim = Aim::within(studio.job.is_partial(), [[0; 2]; 2]);
        let own = studio.load(move |scene, sky, demand| select(scene, size, sky, aim, demand)).await?.view;
        Ok(match layout {
            Layout::Panorama => {
                Self::Round(Panorama::new(studio, own).await?.into(), Overlays::new(studio, own).await?)
            }
            _ => Self::Flat(Parted::new(studio, own, false).await?.into(), Overlays::new(studio, own).await?),
        })
    }

    async fn paint(&self, studio: &mut Studio<'_>, block: Rect) -> Result<Canvas, Problem> {
        match self {
            Self::Flat(parted, overlays) => {
                let (drawn, corner) = parted.draw(studio, block).await?;
                let canvas = Canvas::cut_from(&drawn.pixels(), corner, block);
                drop(drawn);
                overlays.lay_over(studio, canvas).await
            }
            Self::Round(panorama, overlays) => {
                let canvas = panorama.paint(studio, block).await?;
                overlays.lay_over(studio, canvas).await
            }
            Self::Map(map) => map.paint(studio, block).await,
        }
    }
}

fn has_alpha(scene: &Scene) -> bool {
    scene.background.0[3] != u8::MAX
}

impl Engine {
    /// Gives what is missing, if the request allowed a partial picture. `progress` is told the blocks done and in all.
    pub async fn poster(
        &self,
        request: &PosterRequest,
        file: impl Write + Seek + Send + 'static,
        progress: impl Fn(usize, usize),
    ) -> Result<Vec<String>, Problem> {
        let PosterRequest { ref subject, layout, format, quality, patience } = *request;
        let (mut studio, size) = (Studio::new(self, subject, patience)?, subject.size.pixels());
        let colors = Samples::Colors { has_alpha: has_alpha(&studio.scene()) };
        let (samples, grid) = match layout {
            Layout::Map { grid, is_surface } => (if is_surface { Samples::Heights } else { colors }, Some(grid)),
            _ => (colors, None),
        };
        let bands = blocks_of([[0; 2], size], [size[0], BLOCK[1]]);
        let band_bytes = 4 * size[0] as usize * size[1].min(BLOCK[1]) as usize;
        let _room = studio.job.viewing.room_for(band_bytes * bands.len().min(BANDS_HELD)).await?;
        let (total, mut done) = (blocks_of([[0; 2], size], BLOCK).len(), 0);
        progress(done, total);
        let painter = Painter::new(&mut studio, subject.size, layout).await?;

        // A JPEG's encoder cannot change threads, and any would hold one of a pool's for the whole picture.
        let ((send_band, mut waiting), (reply, written)) = (mpsc::channel(1), oneshot::channel());
        let sheet = Sheet { size, samples, format, quality, grid };
        let write = move || _ = reply.send(sheet.write(file, std::iter::from_fn(|| waiting.blocking_recv())));
        std::thread::Builder::new().name("poster".into()).spawn(write).map_err(|error| Problem::new(503, error))?;
        for band in bands {
            let mut canvas = Canvas::new(band);
            for block in blocks_of(band, BLOCK) {
                canvas.paste(&painter.paint(&mut studio, block).await?);
                done += 1;
                progress(done, total);
            }
            let credits = Vec::from_iter(studio.credits.iter().map(String::as_str)).join("; ");
            if send_band.send(Band { bytes: canvas.into_bytes(), credits }).await.is_err() {
                break;
            }
        }
        drop(send_band);
        let written = written.await.map_err(|_| Problem::new(500, "writing the picture failed; see the log"))?;
        written.map(|()| studio.job.missing).map_err(|error| Problem::new(500, error))
    }

    /// An orthophoto that is small enough to hold whole.
    pub async fn map_tile(
        &self,
        subject: &Subject,
        grid: MapGrid,
        encoding: Encoding,
        patience: Patience,
    ) -> Result<Still, Problem> {
        self.0.limits.check(subject)?;
        let (mut studio, size, began) = (Studio::new(self, subject, patience)?, subject.size.pixels(), Instant::now());
        studio.job.sources = Some(Default::default());
        // Tiles are parts of one picture of the world.
        let split = ((studio.scene().split_position.0 - 0.5) * Body::Earth.map_width() - grid.corner.x) / grid.step.x;
        let map = Map::new(&studio, grid, subject.size, false, split);
        let bytes = map.paint(&mut studio, [[0; 2], size]).await?.into_bytes();
        let (stride, has_alpha, drawn) = (4 * size[0] as usize, has_alpha(&studio.scene()), Instant::now());
        let bytes = self.encode(move || encode(&Pixels { bytes: &bytes, size, stride, has_alpha }, encoding)).await?;
        let stages = Stages { draw: drawn - began, encode: drawn.elapsed(), ..Stages::default() };
        let Job { missing, sources, .. } = studio.job;
        Ok(Still {
            bytes,
            media_type: encoding.format.media_type(),
            missing,
            stages,
            sources: sources.unwrap_or_default(),
        })
    }

    /// Of what the scene's own camera shows.
    pub async fn credits(&self, subject: &Subject, patience: Patience) -> Result<BTreeSet<String>, Problem> {
        let mut studio = Studio::new(self, subject, patience)?;
        let (size, aim) = (subject.size, studio.aim());
        studio.load(move |scene, sky, demand| select(scene, size, sky, aim, demand)).await?;
        Ok(studio.credits)
    }
}
