//! Quick questions about a scene, for steering a camera. They are answered from what has loaded in a given time.

use std::sync::Arc;
use std::time::Duration;

use farglobe_content::Demand;
use farglobe_draw::{Hidden, Touch};
use farglobe_geo::{Place, Sphere, View};
use farglobe_protocol::{Bounds, Hit, Problem, Subject};
use farglobe_world::{Aim, Ground, Outcome, Selection, ground_under, point_touched};
use glam::DVec3;
use tokio::time::{Instant, timeout_at};

use crate::Engine;
use crate::render_thread::Lane;
use crate::viewing::{Retries, Viewing};

pub struct Probe {
    viewing: Viewing,
    terrain: Demand,
}

/// What lies under one pixel.
pub struct Finding {
    pub point: Option<DVec3>,
    pub hit: Option<Hit>,
    pub is_complete: bool,
}

impl Engine {
    pub fn probe(&self) -> Probe {
        Probe { viewing: Viewing::new(self, Lane::Live), terrain: Demand::new(self.0.store.clone()) }
    }
}

impl Probe {
    /// The view that a live frame would show now, and the object that its camera follows, if that loads in time.
    pub async fn view(&mut self, subject: &Subject, patience: Duration) -> Result<(View, Option<Sphere>), Problem> {
        let selection =
            self.select(subject, steering_at([0, 0]), patience, |selection| selection.is_aimed).await?.found;
        Ok((selection.view, selection.followed))
    }

    /// The view once the object that the camera follows, if any, has loaded.
    pub async fn aimed_view(&mut self, subject: &Subject, patience: Duration) -> Result<View, Problem> {
        let selection = self.select(subject, steering_at([0, 0]), patience, |selection| selection.is_aimed).await?;
        if selection.found.is_aimed {
            return Ok(selection.found.view);
        }
        let field = subject.document.scene().camera.followed_field();
        let late = || Problem::new(504, format!("{field}: not loaded within {} s", patience.as_secs()));
        Err(selection.report.failures.into_iter().next().unwrap_or_else(late))
    }

    /// As the scene's own camera would see it. `point` is in the picture's own pixels, and is brought inside it.
    pub async fn find(&mut self, subject: &Subject, point: [f64; 2], patience: Duration) -> Result<Finding, Problem> {
        self.look_under(subject, point, patience, true).await
    }

    /// As `find`, in whichever pane shows there.
    pub async fn pick(&mut self, subject: &Subject, point: [f64; 2], patience: Duration) -> Result<Finding, Problem> {
        self.look_under(subject, point, patience, false).await
    }

    async fn look_under(
        &mut self,
        subject: &Subject,
        point: [f64; 2],
        patience: Duration,
        is_steering: bool,
    ) -> Result<Finding, Problem> {
        let (pixel, mut retries) =
            ([0, 1].map(|axis| (point[axis] as u32).min(subject.size.pixels()[axis] - 1)), Retries::default());
        loop {
            let Outcome { found, report, .. } =
                self.select(subject, Aim { is_steering, ..steering_at(pixel) }, patience, |_| false).await?;
            let selection = Arc::new(found);
            match self.viewing.touch(&selection, &[pixel], &Hidden::default()).await {
                Ok(touches) => return Ok(Finding::new(&selection, pixel, touches[0], report.is_complete())),
                Err(failure) => retries.allow(failure)?,
            }
        }
    }

    pub fn ground(&mut self, subject: &Subject, place: Place) -> Option<Ground> {
        self.terrain.follow_uploads(subject.uploads);
        ground_under(subject.document.scene(), place, &mut self.terrain)
    }

    /// The height of the ground in the middle of a rectangle.
    pub async fn ground_in(&mut self, subject: &Subject, bounds: Bounds, patience: Duration) -> f64 {
        let middle = farglobe_geo::Rectangle::from_degrees(bounds.0).place(0.5, 0.5, 0.0);
        let deadline = Instant::now() + patience;
        while let Some(ground) = self.ground(subject, middle) {
            if ground.is_loaded || timeout_at(deadline, self.terrain.arrival()).await.is_err() {
                return ground.height;
            }
        }
        0.0
    }

    async fn select(
        &mut self,
        subject: &Subject,
        aim: Aim,
        patience: Duration,
        is_enough: impl Fn(&Selection) -> bool,
    ) -> Result<Outcome<Selection>, Problem> {
        let deadline = Instant::now() + patience;
        self.viewing.retry_failures();
        loop {
            let selection = self.viewing.select(subject, aim).await?;
            if selection.report.pending == 0 || is_enough(&selection.found) || Instant::now() >= deadline {
                return Ok(selection);
            }
            let _ = timeout_at(deadline, self.viewing.arrival()).await;
        }
    }
}

fn steering_at(pixel: [u32; 2]) -> Aim {
    Aim { is_steering: true, ..Aim::pick(true, &[pixel]) }
}

impl Finding {
    fn new(selection: &Selection, pixel: [u32; 2], touch: Option<Touch>, is_complete: bool) -> Self {
        let point = |(pane, pixel): (usize, _)| {
            point_touched(&selection.scenes[pane], &selection.frame.panes[pane].list, pixel, touch)
        };
        Self { point: selection.frame.locate(pixel).and_then(point), hit: selection.hit(pixel, touch), is_complete }
    }
}
