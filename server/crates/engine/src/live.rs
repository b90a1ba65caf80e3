//! A view that is drawn again and again, from whatever has loaded so far.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use farglobe_protocol::object::Kind;
use farglobe_protocol::stream::Pose;
use farglobe_protocol::{Problem, Scene, Subject};
use farglobe_world::{Aim, Effort, Outcome, Report, Selection, pose_of};
use tokio::time::{Instant, timeout_at};

use crate::render_thread::Lane;
use crate::viewing::{Retries, Viewing};
use crate::{Drawn, Engine};

/// After an edit, or when styles read the time, a frame waits this long for styles, or the content would blink.
const STYLE_PATIENCE: Duration = Duration::from_millis(500);

pub struct LiveView {
    viewing: Viewing,
    scene: Option<Arc<Scene>>,
    /// Where the object that its camera follows was.
    followed: Option<farglobe_geo::Sphere>,
    retries: Retries,
    /// When each frame of the last second was drawn.
    recent: VecDeque<Instant>,
}

/// What a live view would show now.
pub struct Sight {
    selection: Arc<Selection>,
    pub report: Report,
    pub pose: Pose,
}

impl Sight {
    /// Whether two sights of one scene hold the same content.
    pub fn looks_like(&self, other: &Self) -> bool {
        (self.report.is_complete(), self.report.pending == 0) == (other.report.is_complete(), other.report.pending == 0)
            && self.pose == other.pose
            && self.content_ids().eq(other.content_ids())
    }

    fn content_ids(&self) -> impl Iterator<Item = [usize; 2]> {
        self.selection.frame.lists().flat_map(|list| list.content_ids())
    }
}

impl Engine {
    pub fn live(&self) -> LiveView {
        LiveView {
            viewing: Viewing::new(self, Lane::Live),
            scene: None,
            followed: None,
            retries: Retries::default(),
            recent: VecDeque::new(),
        }
    }
}

impl LiveView {
    /// Also starts loading what is lacking, and lets go of what is no longer needed.
    pub async fn look(&mut self, subject: &Subject, effort: Effort) -> Result<Sight, Problem> {
        let scene = subject.document.scene();
        let last = self.scene.replace(scene.clone());
        let is_edited = last.as_ref().is_some_and(|last| last.globe != scene.globe || last.objects != scene.objects);
        let is_later = last.as_ref().is_some_and(|last| last.time != scene.time);
        let last_followed = self
            .followed
            .filter(|_| last.as_ref().is_some_and(|last| last.camera.followed() == scene.camera.followed()));
        if last.is_some_and(|last| is_edited && !has_only_moved(&last, scene)) {
            self.viewing.refresh();
        }
        let deadline = Instant::now() + STYLE_PATIENCE;
        self.recent.retain(|drawn| drawn.elapsed() < Duration::from_secs(1));
        let aim = Aim { frame_rate: Some(self.recent.len() + 1), last_followed, ..Aim::picture(true, effort) };
        let Outcome { found, report, .. } = loop {
            let selection = self.viewing.select(subject, aim).await?;
            let may_be_restyled = is_edited || is_later && selection.report.calm.is_some();
            if !(may_be_restyled && selection.report.is_styling)
                || timeout_at(deadline, self.viewing.arrival()).await.is_err()
            {
                break selection;
            }
        };
        self.followed = found.followed;
        Ok(Sight { pose: pose_of(scene.mode, &found.view), selection: Arc::new(found), report })
    }

    /// `None` if the renderer was replaced meanwhile: look again.
    pub async fn draw(&mut self, sight: &Sight) -> Result<Option<Drawn>, Problem> {
        match self.viewing.draw(sight.selection.clone()).await {
            Ok(drawn) => {
                self.retries = Retries::default();
                self.recent.push_back(Instant::now());
                Ok(Some(drawn))
            }
            Err(failure) => self.retries.allow(failure).map(|()| None),
        }
    }

    /// Waits until `look` may find something new in the same subject.
    pub async fn arrival(&self) {
        self.viewing.arrival().await;
    }

    pub fn retry_failures(&mut self) {
        self.viewing.retry_failures();
    }
}

/// Things may be moved many times a second, which is no reason to ask every source whether it has changed.
fn has_only_moved(before: &Scene, after: &Scene) -> bool {
    let is_moved = |old: &Kind, new: &Kind| match (old, new) {
        (Kind::Shape(old), Kind::Shape(new)) => {
            (&old.spot, &old.turn) != (&new.spot, &new.turn) || new.form.marker().is_none() && old.form != new.form
        }
        (Kind::Model(old, _), Kind::Model(new, _)) | (Kind::Tileset(old, _), Kind::Tileset(new, _)) => {
            old.url == new.url && (&old.spot, &old.turn) != (&new.spot, &new.turn)
        }
        (Kind::Voxels(old), Kind::Voxels(new)) => {
            old.url == new.url && (&old.spot, &old.turn) != (&new.spot, &new.turn)
        }
        (Kind::Group(_), Kind::Group(_)) => true,
        _ => false,
    };
    let mut differences = after.objects.differences_from(&before.objects);
    before.globe == after.globe
        && differences
            .all(|pair| matches!(pair, [Some(old), Some(new)] if is_moved(&old.object.kind, &new.object.kind)))
}
