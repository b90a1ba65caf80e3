//! What `/metrics` reports. No label holds a session's id or a URL.

use std::sync::LazyLock;
use std::time::Duration;

use farglobe_engine::{Stages, Statistics};
use prometheus_client::encoding::text::{encode, encode_registry};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;
type Durations = Family<Labels, Histogram>;

struct Recorded {
    registry: Registry,
    requests: Family<Labels, Counter>,
    request_seconds: Durations,
    stage_seconds: Durations,
    encoded: Family<Labels, Counter>,
    encoded_bytes: Family<Labels, Counter>,
}

static RECORDED: LazyLock<Recorded> = LazyLock::new(|| {
    let [request_seconds, stage_seconds] =
        [(); 2].map(|()| Durations::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 2.0, 17))));
    let [requests, encoded, encoded_bytes]: [Family<_, _>; 3] = Default::default();
    let mut registry = Registry::with_prefix("farglobe");
    registry.register("http_requests", "Replies, by route and status", requests.clone());
    registry.register("http_request_seconds", "Time to the start of a reply", request_seconds.clone());
    registry.register(
        "stage_seconds",
        "Time of stills and live frames by stage; queue is the wait for the renderer",
        stage_seconds.clone(),
    );
    registry.register("encoded_pictures", "Pictures encoded, by codec", encoded.clone());
    registry.register("encoded_bytes", "Their size", encoded_bytes.clone());
    Recorded { registry, requests, request_seconds, stage_seconds, encoded, encoded_bytes }
});

pub fn request(route: &str, status: u16, took: Duration) {
    let route = ("route", route.to_owned());
    RECORDED.request_seconds.get_or_create(&vec![route.clone()]).observe(took.as_secs_f64());
    RECORDED.requests.get_or_create(&vec![route, ("status", status.to_string())]).inc();
}

pub fn named_stages(stages: Stages) -> [(&'static str, Duration); 4] {
    [("load", stages.load), ("queue", stages.queue), ("draw", stages.draw), ("encode", stages.encode)]
}

/// `kind` is "still", "live" or "film".
pub fn stage(kind: &str, (stage, took): (&str, Duration)) {
    RECORDED
        .stage_seconds
        .get_or_create(&vec![("kind", kind.into()), ("stage", stage.into())])
        .observe(took.as_secs_f64());
}

pub fn encoded(kind: &str, codec: impl std::fmt::Debug, bytes: usize) {
    let labels = vec![("kind", kind.into()), ("codec", format!("{codec:?}").to_lowercase())];
    RECORDED.encoded.get_or_create(&labels).inc();
    RECORDED.encoded_bytes.get_or_create(&labels).inc_by(bytes as u64);
}

pub fn report(engine: Statistics, sessions: usize, viewers: usize) -> String {
    let mut now = Registry::with_prefix("farglobe");
    for (name, help, value) in [
        ("sessions", "Sessions on this replica", sessions),
        ("viewers", "Their open streams", viewers),
        ("queue_length", "Stills and picks in progress", engine.queued),
        ("cache_bytes", "Loaded content", engine.cached_bytes),
        ("memory_claimed_bytes", "Content, pictures and documents", engine.claimed_bytes),
        ("memory_claimable_bytes", "What --memory-mb leaves for them", engine.claimable_bytes),
    ] {
        now.register(name, help, ConstGauge::new(value as i64));
    }
    for (name, help, value) in [
        ("cache_hits", "Pieces of content found loaded", engine.store.hits),
        ("cache_loads", "Pieces of content loaded", engine.store.loads),
        ("cache_load_failures", "Pieces of content that failed to load", engine.store.failures),
        ("cache_evictions", "Pieces of content evicted", engine.store.evictions),
        ("renderer_restarts", "Devices lost or given up", engine.renderer_restarts),
    ] {
        now.register(name, help, ConstCounter::new(value));
    }
    let mut text = String::new();
    encode_registry(&mut text, &RECORDED.registry)
        .and_then(|()| encode(&mut text, &now))
        .expect("a string takes any text");
    text
}
