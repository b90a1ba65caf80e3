//! One watcher of a session: which bytes it gets next, and when.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use farglobe_encode::{Coarseness, can_encode};
use farglobe_engine::Engine;
use farglobe_protocol::stream::{Codec, Offer};
use farglobe_protocol::{Problem, Size, StreamRequest};
use tokio::sync::{OwnedSemaphorePermit, watch};

use super::coding::Coded;
use super::events::Status;
use super::feed::{Frame, LOADING_PERIOD, Phase, Seat, Shape, Want};
use super::link::Link;
use super::pacing;
use super::tuning::Tuning;
use crate::sessions::{Session, Snapshot};

/// When the exact picture would take longer than this, a sharp lossy one goes first.
const PREVIEW_ABOVE: Duration = Duration::from_millis(250);
const PREVIEW: Coarseness = Coarseness(2);

pub struct Viewer {
    engine: Engine,
    pub(super) session: Arc<Session>,
    pub(super) changes: watch::Receiver<Snapshot>,
    _place: OwnedSemaphorePermit,
    /// Can only show whole JPEG files of one size, as `<img>` does.
    is_plain: bool,
    own_size: Option<Size>,
    is_paused: bool,
    /// `None` while paused.
    sitting: Option<Sitting>,
    pub(super) link: Link,
    tuning: Tuning,
}

struct Sitting {
    seat: Seat,
    /// The frame last taken, and what is still to be sent of it, last first.
    taken: Option<Arc<Frame>>,
    unsent: Vec<(Arc<Coded>, usize)>,
    /// What a video packet would follow.
    last: Option<Arc<Coded>>,
}

/// One message's worth of a frame.
pub(super) struct Part {
    pub(super) number: u64,
    pub(super) frame: Arc<Frame>,
    pub(super) coded: Arc<Coded>,
    pub(super) range: Range<usize>,
}

impl Part {
    pub(super) fn bytes(&self) -> Bytes {
        self.coded.bytes.slice(self.range.clone())
    }
}

impl Viewer {
    pub fn join(
        engine: &Engine,
        session: Arc<Session>,
        request: &StreamRequest,
        is_plain: bool,
    ) -> Result<Self, Problem> {
        request.size.map(|size| engine.limits().check_size(size)).transpose()?;
        Ok(Self {
            _place: session.feeds.admit()?,
            engine: engine.clone(),
            changes: session.watch(),
            session,
            is_plain,
            own_size: request.size,
            is_paused: false,
            sitting: None,
            link: Link::new(Instant::now()),
            tuning: Tuning::new(request.codecs),
        })
    }

    pub(super) fn own_size(&self) -> Option<Size> {
        self.own_size
    }

    pub(super) fn resize(&mut self, size: Size) {
        self.own_size = Some(size);
    }

    /// The feed may stop, and its content be evicted.
    pub(super) fn pause(&mut self) {
        (self.is_paused, self.sitting) = (true, None);
    }

    /// Sends the picture afresh, to a client that may have lost it and its decoder.
    pub(super) fn resume(&mut self, offer: Option<Offer>) {
        (self.is_paused, self.tuning.offer) = (false, offer.unwrap_or(self.tuning.offer));
        if let Some(sitting) = &mut self.sitting {
            (sitting.taken, sitting.unsent, sitting.last) = Default::default();
        }
    }

    pub(super) fn status(&self) -> Arc<Status> {
        self.sitting.as_ref().map(|sitting| sitting.seat.shown.borrow().status.clone()).unwrap_or_default()
    }

    /// Waits until `next_part` or `status` may have something new, apart from acknowledgements.
    pub(super) async fn wait(&mut self) {
        let has_room = self.link.has_room(self.frame_time(), None);
        let Some(sitting) = &mut self.sitting else { return self.changes.changed().await.unwrap_or(()) };
        let has_more = sitting.newer().is_some() || !sitting.unsent.is_empty();
        tokio::select! {
            _ = self.changes.changed() => {}
            Ok(()) = sitting.seat.shown.changed() => {}
            () = tokio::time::sleep_until(self.link.free_after(0, Instant::now()).into()), if has_room && has_more => {}
        }
    }

    /// What to send now, if anything. It must be sent.
    pub(super) async fn next_part(&mut self) -> Result<Option<Part>, Problem> {
        let size = self.own_size.unwrap_or(self.changes.borrow().subject.size);
        let shape = Shape { size, may_shrink: !self.is_plain };
        let Some(mut sitting) = self.sitting.take().filter(|sitting| sitting.seat.shape() == shape).or_else(|| {
            let seat = (!self.is_paused).then(|| Seat::take(&self.engine, &self.session, shape))?;
            Some(Sitting { seat, taken: None, unsent: Vec::new(), last: None })
        }) else {
            return Ok(None);
        };
        let part = self.next_part_at(&mut sitting).await;
        self.announce(&sitting, None);
        self.sitting = Some(sitting);
        part
    }

    async fn next_part_at(&mut self, sitting: &mut Sitting) -> Result<Option<Part>, Problem> {
        let now = Instant::now();
        if !self.link.has_room(self.frame_time(), None) || self.link.free_after(0, now) > now {
            return Ok(None);
        }
        if let Some(frame) = sitting.newer() {
            sitting.taken = Some(frame.clone());
            sitting.unsent.clear();
            // The next frame is drawn while this one is encoded.
            self.announce(sitting, Some(sitting.last.as_ref().map_or(0, |last| last.bytes.len())));
            let last = sitting.last.take();
            let codings = match frame.phase {
                Phase::Resting => self.encode_in_full(&frame).await?,
                _ => vec![sitting.last.insert(self.encode_to_fit(&frame, last).await?).clone()],
            };
            sitting.unsent = codings.into_iter().map(|coded| (coded, 0)).collect();
        }
        let (Some(frame), Some((coded, start))) = (sitting.taken.clone(), sitting.unsent.pop()) else {
            return Ok(None);
        };
        let goes_in_parts = frame.phase == Phase::Resting && !self.is_plain;
        let end = coded.bytes.len().min(if goes_in_parts { start + self.link.part_bytes() } else { usize::MAX });
        sitting.unsent.extend((end < coded.bytes.len()).then(|| (coded.clone(), end)));
        Ok(Some(Part { number: self.link.send(end - start, Instant::now()), frame, coded, range: start..end }))
    }

    /// Last first.
    async fn encode_in_full(&self, frame: &Frame) -> Result<Vec<Arc<Coded>>, Problem> {
        let encode = |codec, coarseness| frame.codings.get(&self.engine, codec, coarseness, None);
        if self.is_plain {
            return Ok(vec![encode(Codec::Jpeg, Coarseness(0)).await?]);
        }
        let mut codings = vec![encode(Codec::Png, Coarseness(0)).await?];
        if self.link.time_for(codings[0].bytes.len()) > PREVIEW_ABOVE {
            codings.push(encode(self.image_codec(frame), PREVIEW).await?);
        }
        Ok(codings)
    }

    async fn encode_to_fit(&mut self, frame: &Frame, last: Option<Arc<Coded>>) -> Result<Arc<Coded>, Problem> {
        let time = if frame.phase == Phase::Loading { LOADING_PERIOD / 2 } else { self.frame_time() };
        let (budget, size) = (self.link.bytes_in(time), frame.codings.size());
        let codec = Some(self.tuning.codec(budget, f64::from(size[0] * size[1]), frame.is_strained))
            .filter(|&codec| codec == Codec::H264 && can_encode(codec, size, frame.codings.has_alpha()))
            .unwrap_or(self.image_codec(frame));
        loop {
            let coded = frame.codings.get(&self.engine, codec, self.tuning.coarseness(), last.as_ref()).await?;
            if !self.tuning.record(&coded, budget) {
                return Ok(coded);
            }
        }
    }

    fn image_codec(&self, frame: &Frame) -> Codec {
        if frame.codings.has_alpha() && !self.is_plain { Codec::Webp } else { Codec::Jpeg }
    }

    /// Tells the feed whether there will be room for another frame, once `about_to_go` bytes have been sent.
    fn announce(&mut self, sitting: &Sitting, about_to_go: Option<usize>) {
        let frame_time = self.frame_time();
        sitting.seat.want(self.link.has_room(frame_time, about_to_go).then(|| Want {
            after: sitting.taken.as_ref().map_or(0, |frame| frame.serial),
            at: self.link.free_after(about_to_go.unwrap_or(0), Instant::now()),
            max_pixels: self.tuning.max_pixels(self.link.bytes_in(frame_time)),
        }));
    }

    /// Capped, since at a low rate one frame would otherwise be allowed to fill the link for seconds.
    fn frame_time(&self) -> Duration {
        pacing::budget(self.changes.borrow().stream).min(LOADING_PERIOD / 2)
    }
}

impl Sitting {
    fn newer(&self) -> Option<Arc<Frame>> {
        let taken = self.taken.as_ref().map(|frame| frame.serial);
        self.seat.shown.borrow().frame.clone().filter(|frame| Some(frame.serial) != taken)
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.session.touch();
    }
}
