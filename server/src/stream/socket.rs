//! A viewer's WebSocket. Reading, steering and writing run side by side, so that none waits for another.

use std::collections::VecDeque;
use std::time::{Duration, Instant, UNIX_EPOCH};

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use farglobe_encode::HAS_H264;
use farglobe_engine::{Engine, shortage};
use farglobe_memory::parsed_size;
use farglobe_protocol::stream::{ClientMessage, Codec, FrameHeader, Offer, STREAM_PROTOCOL, ServerMessage, Timing};
use farglobe_protocol::{Problem, Size};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::sync::mpsc;

use super::Viewer;
use super::events::Told;
use super::steering::{Input, Steering};
use super::viewer::Part;
use crate::aside::aside_if_large;
use crate::sessions::{End, Snapshot};

/// Messages waiting between the three. When they are full, the client's own socket holds it back.
const BACKLOG: usize = 256;
/// Pings keep proxies from closing an idle socket, and measure the round trip of a busy one.
const IDLE_PING: Duration = Duration::from_secs(20);
const BUSY_PING: Duration = Duration::from_secs(1);
/// A client that takes nothing, or answers nothing, for this long is gone.
const PATIENCE: Duration = Duration::from_secs(60);

/// Dropping a socket with bytes unread resets it, and its client may never see why it was closed.
pub const LINGER: Duration = Duration::from_secs(1);

/// What the writer needs to hear of.
pub(super) enum Note {
    Say(ServerMessage),
    /// The message with this id is reflected from this revision on.
    Applied {
        id: u64,
        revision: u64,
    },
    Acknowledged {
        number: u64,
        arrival: Instant,
    },
    Pong(Instant),
    Resize(Size),
    Pause,
    Resume(Option<Offer>),
}

/// The client has gone.
pub(super) struct Closed;

impl<T> From<mpsc::error::SendError<T>> for Closed {
    fn from(_: mpsc::error::SendError<T>) -> Self {
        Self
    }
}

pub async fn run(socket: WebSocket, engine: Engine, viewer: Viewer, view_only: bool, stopping: impl Future) {
    let (sink, source) = socket.split();
    let ((to_writer, notes), (to_steering, inputs)) = (mpsc::channel(BACKLOG), mpsc::channel(BACKLOG));
    let steering =
        Steering::new(engine.clone(), viewer.session.clone(), viewer.own_size(), view_only, to_writer.clone());
    let now = Instant::now();
    let edited_in = viewer.changes.borrow().edited_in;
    let mut writer = Writer {
        sink,
        viewer,
        told: Told::default(),
        edited_in,
        applied: VecDeque::new(),
        input: None,
        pinged_at: now,
        is_ping_out: false,
    };
    let write = async {
        tokio::select! {
            _ = writer.run(notes, view_only) => {}
            _ = stopping => writer.close(End::Moved).await.unwrap_or(()),
        }
        drop(writer);
        tokio::time::sleep(LINGER).await;
    };
    // Reading ends by closing steering's input, so what a client sent just before it left is still applied.
    tokio::select! {
        _ = async { tokio::join!(read(source, &engine, to_steering, to_writer), steering.run(inputs)) } => {}
        () = write => {}
    }
}

/// It reads to the end, even when the other two have stopped.
async fn read(
    mut source: SplitStream<WebSocket>,
    engine: &Engine,
    inputs: mpsc::Sender<Input>,
    notes: mpsc::Sender<Note>,
) {
    while let Some(Ok(message)) = source.next().await {
        let (now, claim) = (Instant::now(), engine.claim());
        let parsed = match message {
            Message::Text(text) => match claim.grow(parsed_size(text.as_bytes())) {
                Ok(()) => aside_if_large(text.len(), move || parse(&text)).await,
                Err(full) => Err(shortage("message", full)),
            },
            Message::Binary(_) => Err(Problem::new(400, "message: must be JSON text")),
            Message::Pong(_) => {
                let _ = notes.send(Note::Pong(now)).await;
                continue;
            }
            Message::Ping(_) | Message::Close(_) => continue,
        };
        match parsed.map_or_else(|problem| (None, Err(problem)), ClientMessage::from_json) {
            (_, Ok(ClientMessage::Ack(ack))) => {
                let held = Duration::from_secs_f64(ack.held.map_or(0.0, |ms| ms.0 / 1000.0));
                let _ = notes
                    .send(Note::Acknowledged { number: ack.frame, arrival: now.checked_sub(held).unwrap_or(now) })
                    .await;
            }
            (id, message) => _ = inputs.send(Input { id, message, _claim: claim }).await,
        }
    }
}

fn parse(text: &str) -> Result<Value, Problem> {
    farglobe_formats::json(text.as_bytes()).map_err(|error| Problem::new(400, format!("message: {error}")))
}

struct Writer {
    sink: SplitSink<WebSocket, Message>,
    viewer: Viewer,
    told: Told,
    edited_in: u64,
    /// Ids and revisions that no frame has reflected yet, and the last id that one has.
    applied: VecDeque<(u64, u64)>,
    input: Option<u64>,
    pinged_at: Instant,
    is_ping_out: bool,
}

impl Writer {
    async fn run(&mut self, mut notes: mpsc::Receiver<Note>, view_only: bool) -> Result<(), Closed> {
        self.ping().await?;
        let codecs = HAS_H264.then_some(Codec::H264).into_iter().chain([Codec::Jpeg]).collect();
        self.say(ServerMessage::Hello { protocol: STREAM_PROTOCOL, codecs, view_only }).await?;
        loop {
            for _ in 0..notes.len() {
                self.heed(notes.recv().await.ok_or(Closed)?).await?;
            }
            let snapshot = self.viewer.changes.borrow_and_update().clone();
            let Snapshot { end, edited_in, .. } = snapshot;
            let clock = self.told.catch_up_clock(&snapshot.current());
            if let Some(end) = end {
                return self.close(end).await;
            }
            if std::mem::replace(&mut self.edited_in, edited_in) != edited_in {
                self.say(ServerMessage::Scene { revision: edited_in }).await?;
            }
            for event in clock.into_iter().chain(self.told.catch_up(&self.viewer.status())) {
                self.say(event).await?;
            }
            match self.viewer.next_part().await {
                Ok(Some(part)) => {
                    // Ahead of the frame, where the link is most likely empty.
                    if !self.is_ping_out && self.pinged_at.elapsed() > BUSY_PING {
                        self.ping().await?;
                    }
                    self.send_part(&part).await?;
                }
                Ok(None) => {}
                Err(problem) => {
                    self.say(ServerMessage::RenderError { status: problem.status, detail: problem.detail().into() })
                        .await?
                }
            }
            let ping_due = self.pinged_at + if self.is_ping_out { PATIENCE } else { IDLE_PING };
            tokio::select! {
                note = notes.recv() => self.heed(note.ok_or(Closed)?).await?,
                () = self.viewer.wait() => {}
                () = tokio::time::sleep_until(ping_due.into()) => if self.is_ping_out { return Err(Closed) } else { self.ping().await? },
            }
        }
    }

    async fn heed(&mut self, note: Note) -> Result<(), Closed> {
        match note {
            Note::Say(message) => self.say(message).await?,
            Note::Applied { id, revision } => {
                // While no frames flow, the older half is forgotten.
                self.applied.drain(..if self.applied.len() >= 4 * BACKLOG { 2 * BACKLOG } else { 0 });
                self.applied.push_back((id, revision));
            }
            Note::Acknowledged { number, arrival } if self.viewer.link.has_sent(number) => {
                self.viewer.link.acknowledge(number, arrival)
            }
            Note::Acknowledged { .. } => {
                self.say(ServerMessage::refusal(None, &Problem::invalid("frame", "has not been sent"))).await?
            }
            Note::Pong(at) if std::mem::take(&mut self.is_ping_out) => {
                self.viewer.link.note_round_trip(at - self.pinged_at)
            }
            Note::Pong(_) => {}
            Note::Resize(size) => self.viewer.resize(size),
            Note::Pause => self.viewer.pause(),
            Note::Resume(offer) => self.viewer.resume(offer),
        }
        Ok(())
    }

    async fn send_part(&mut self, part: &Part) -> Result<(), Closed> {
        let Part { number, frame, coded, range } = part;
        while let Some((id, _)) = self.applied.pop_front_if(|(_, revision)| *revision <= frame.revision) {
            self.input = Some(id);
        }
        let times = [frame.select_took, frame.draw_took, coded.took, self.viewer.link.usual_round_trip()];
        let [select, draw, encode, round_trip] = times.map(|time| (time.as_micros() / 100) as f32 / 10.0);
        let header = FrameHeader {
            frame: *number,
            revision: frame.revision,
            step: frame.step,
            input: self.input,
            camera: frame.pose,
            complete: frame.is_complete,
            pending: frame.pending,
            exact: coded.codec == Codec::Png,
            codec: coded.codec,
            key: coded.is_key,
            offset: range.start,
            length: coded.bytes.len(),
            time: frame.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64,
            scene_time: frame.scene_time.unix_milliseconds(),
            timing: Timing { select, draw, encode, round_trip },
        };
        self.send(header.pack(&part.bytes()).into()).await?;
        if header.exact && header.pending == 0 && range.end == header.length {
            self.say(ServerMessage::Loaded { revision: header.revision, complete: header.complete }).await?;
        }
        Ok(())
    }

    async fn ping(&mut self) -> Result<(), Closed> {
        (self.pinged_at, self.is_ping_out) = (Instant::now(), true);
        self.send(Message::Ping(Default::default())).await
    }

    async fn close(&mut self, end: End) -> Result<(), Closed> {
        let (code, reason) = match end {
            End::Deleted => (close_code::NORMAL, "the session has ended"),
            End::Moved => (close_code::RESTART, "reconnect"),
        };
        self.send(Message::Close(Some(CloseFrame { code, reason: reason.into() }))).await
    }

    async fn say(&mut self, message: ServerMessage) -> Result<(), Closed> {
        self.send(serde_json::to_string(&message).expect("plain data serialises").into()).await
    }

    async fn send(&mut self, message: Message) -> Result<(), Closed> {
        tokio::time::timeout(PATIENCE, self.sink.send(message)).await.map_err(|_| Closed)?.map_err(|_| Closed)
    }
}
