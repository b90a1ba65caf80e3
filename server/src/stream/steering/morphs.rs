//! A `morph` message, from its start to its reply.

use farglobe_protocol::Problem;
use farglobe_protocol::stream::{MorphTo, ServerMessage};
use farglobe_world::{Pilot, camera_about};

use super::{AIM_PATIENCE, Steering};
use crate::sessions::MOVED;
use crate::stream::morphing::{Morphing, Progress, completed};
use crate::stream::socket::Note;

impl Steering {
    pub(super) async fn begin_morph(
        &mut self,
        id: Option<u64>,
        MorphTo { to, duration }: MorphTo,
    ) -> Result<(), Problem> {
        self.steer(Pilot::stop).await?;
        let subject = self.subject();
        let scene = subject.document.scene();
        if scene.camera.position.is_some() && scene.mode != to {
            let (view, _) = self.probe.view(&subject, AIM_PATIENCE).await?;
            let middle = view.size.map(|side| f64::from(side) / 2.0);
            let touched = self.probe.find(&subject, middle, AIM_PATIENCE).await?.point;
            if let Some(camera) = touched.and_then(|point| camera_about(&view, point)) {
                self.write(&subject.document, camera).await?;
            }
        }
        let duration = duration.map(|seconds| seconds.0);
        self.morphing = Some(Morphing::new(id, to, duration, self.read_clock(), &subject.document));
        self.advance_morph(false).await
    }

    /// Moves this socket's morph on, if it has one: to where it should be now, or to its end.
    pub(super) async fn advance_morph(&mut self, to_end: bool) -> Result<(), Problem> {
        let Some(mut morphing) = self.morphing.take() else { return Ok(()) };
        let (now, mut progress) = (if to_end { f64::MAX } else { self.read_clock() }, Progress::Going);
        let change = self.session.steer(|document| {
            let next;
            (next, progress) = morphing.advance(document, now)?;
            Ok(next)
        });
        let (changed, id) = (change.await, morphing.id);
        let reply = match changed {
            Ok(_) if progress == Progress::Going => {
                self.morphing = Some(morphing);
                return Ok(());
            }
            Ok(now) => {
                ServerMessage::Morphed { id, interrupted: progress == Progress::Overruled, revision: now.revision }
            }
            Err(problem) if problem.status == MOVED => return Err(problem),
            Err(problem) => ServerMessage::refusal(id, &problem),
        };
        self.note(Note::Say(reply)).await;
        Ok(())
    }

    /// Whoever began it.
    pub(super) async fn complete_morph(&mut self) -> Result<(), Problem> {
        self.advance_morph(true).await?;
        if !self.subject().document.settings()["morph"].is_null() {
            self.session.steer(completed).await?;
        }
        Ok(())
    }
}
