//! A session as `multipart/x-mixed-replace` JPEG, for clients with no script.

use std::convert::Infallible;
use std::time::Instant;

use axum::body::Body;
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::sync::mpsc;

use super::Viewer;
use super::feed::Phase;

pub const MEDIA_TYPE: &str = "multipart/x-mixed-replace; boundary=frame";

/// Such a client acknowledges nothing, but its bytes are dropped once the connection has taken them.
struct Receipted {
    bytes: Vec<u8>,
    number: u64,
    receipts: mpsc::UnboundedSender<(u64, Instant)>,
}

impl AsRef<[u8]> for Receipted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Receipted {
    fn drop(&mut self) {
        let _ = self.receipts.send((self.number, Instant::now()));
    }
}

pub fn body(viewer: Viewer, stopping: impl Future<Output: Send> + Send + 'static) -> Body {
    let state = (viewer, mpsc::unbounded_channel());
    let parts = futures_util::stream::unfold(state, async |(mut viewer, (receipts, mut taken))| {
        while viewer.changes.borrow().end.is_none() {
            if let Some(part) = viewer.next_part().await.ok()? {
                let head =
                    format!("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", part.range.len());
                // Chromium shows a part only once the next has begun.
                let copies = if part.frame.phase == Phase::Resting { 2 } else { 1 };
                let bytes = [head.as_bytes(), &part.bytes(), b"\r\n"].concat().repeat(copies);
                let bytes = Bytes::from_owner(Receipted { bytes, number: part.number, receipts: receipts.clone() });
                return Some((Ok::<_, Infallible>(bytes), (viewer, (receipts, taken))));
            }
            tokio::select! {
                Some((number, at)) = taken.recv() => viewer.link.acknowledge(number, at),
                () = viewer.wait() => {}
            }
        }
        None
    });
    Body::from_stream(parts.take_until(stopping))
}
