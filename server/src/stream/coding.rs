//! Encoding a frame once for all the viewers who want it the same way.
//!
//! A video's encoder travels with its latest packet. Viewers who keep step share every packet; one who falls out of
//! step finds the encoder gone, and starts again from a key frame without troubling the others.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use bytes::Bytes;
use farglobe_encode::{Coarseness, Encoder, open};
use farglobe_engine::{Drawn, Engine};
use farglobe_protocol::Problem;
use farglobe_protocol::stream::Codec;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::metrics;

/// A viewer takes what another has made if it is within this many steps of what it would choose.
const TOLERANCE: u8 = 3;

pub(super) struct Coded {
    pub(super) codec: Codec,
    pub(super) bytes: Bytes,
    pub(super) is_key: bool,
    pub(super) took: Duration,
    size: [u32; 2],
    encoder: Mutex<Option<Box<dyn Encoder>>>,
}

struct Order {
    codec: Codec,
    coarseness: Coarseness,
    /// The packet that this one is to follow.
    after: Weak<Coded>,
    result: Arc<OnceCell<Arc<Coded>>>,
}

/// A picture, and what has been made of it.
pub(super) struct Codings {
    drawn: Arc<Drawn>,
    orders: Mutex<Vec<Order>>,
}

impl Codings {
    pub(super) fn new(drawn: Drawn) -> Self {
        Self { drawn: Arc::new(drawn), orders: Mutex::default() }
    }

    pub(super) fn size(&self) -> [u32; 2] {
        self.drawn.pixels().size
    }

    pub(super) fn has_alpha(&self) -> bool {
        self.drawn.pixels().has_alpha
    }

    /// `last` is the packet that the viewer was last sent.
    pub(super) async fn get(
        &self,
        engine: &Engine,
        codec: Codec,
        coarseness: Coarseness,
        last: Option<&Arc<Coded>>,
    ) -> Result<Arc<Coded>, Problem> {
        let last = last.filter(|last| codec == Codec::H264 && (last.codec, last.size) == (codec, self.size()));
        let result = self.order(codec, coarseness, last.map_or_else(Weak::new, Arc::downgrade));
        let (drawn, last) = (self.drawn.clone(), last.cloned());
        let work = move || {
            let (began, pixels) = (Instant::now(), drawn.pixels());
            let mut encoder = last.and_then(|last| last.encoder.lock().take()).map_or_else(|| open(codec), Ok)?;
            let packet = encoder.encode(&pixels, coarseness)?;
            metrics::stage("live", ("encode", began.elapsed()));
            metrics::encoded("live", codec, packet.bytes.len());
            let (bytes, encoder) = (packet.bytes.into(), Mutex::new(Some(encoder)));
            Ok(Arc::new(Coded {
                codec,
                bytes,
                is_key: packet.is_key,
                took: began.elapsed(),
                size: pixels.size,
                encoder,
            }))
        };
        result.get_or_try_init(|| engine.encode(work)).await.cloned()
    }

    fn order(&self, codec: Codec, coarseness: Coarseness, after: Weak<Coded>) -> Arc<OnceCell<Arc<Coded>>> {
        let mut orders = self.orders.lock();
        let suits = |order: &&Order| {
            order.codec == codec && order.after.ptr_eq(&after) && order.coarseness.0.abs_diff(coarseness.0) <= TOLERANCE
        };
        orders.iter().find(suits).map(|order| order.result.clone()).unwrap_or_else(|| {
            orders.push_mut(Order { codec, coarseness, after, result: Arc::default() }).result.clone()
        })
    }
}
