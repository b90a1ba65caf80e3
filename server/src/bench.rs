//! `farglobe bench`: streams that each turn their camera, as clients of a running service.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use axum::body::{Body, to_bytes};
use axum::http::request::Builder;
use axum::http::{Method, Request};
use futures_util::future::{join_all, try_join_all};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use crate::cli::BenchOptions;

const DEGREES_A_SECOND: f64 = 10.0;
/// After the last stream's first whole frame, for their rates to settle.
const SETTLING: Duration = Duration::from_secs(2);
const LOADING_PATIENCE: Duration = Duration::from_secs(120);
const STAGES: [&str; 5] = ["select", "queue", "record", "draw", "encode"];

/// What one stream has been sent so far.
#[derive(Clone, Copy, Default)]
struct Tally {
    frames: u64,
    whole: u64,
    bytes: u64,
}

struct Service {
    address: String,
    authorization: Option<String>,
}

pub async fn run(options: BenchOptions) -> anyhow::Result<()> {
    let mut request: Value = crate::render::read_json(&options.request)?;
    let mut settings = farglobe_protocol::SessionRequest::from_json(request.clone())?.stream;
    (settings.render, settings.adaptive) = (farglobe_protocol::stream::Rendering::Continuous, false);
    request["stream"] = json!(settings);
    let service = Arc::new(Service {
        address: crate::serve::reachable(options.address.listen).to_string(),
        authorization: options.token.first().map(|token| format!("Bearer {token}")),
    });
    let (stop, mut sessions) = (crate::serve::stop_signal()?, Vec::new());
    let outcome = tokio::select! {
        outcome = measure(&service, &request, &options, &mut sessions) => outcome,
        () = stop => Err(anyhow::anyhow!("interrupted")),
    };
    let deleted = join_all(sessions.iter().map(|path| service.call(Method::DELETE, path, String::new()))).await;
    outcome.and(deleted.into_iter().try_for_each(|reply| reply.map(drop)))
}

async fn measure(
    service: &Arc<Service>,
    request: &Value,
    options: &BenchOptions,
    sessions: &mut Vec<String>,
) -> anyhow::Result<()> {
    let (mut streams, mut tallies) = (tokio::task::JoinSet::new(), Vec::new());
    let heading = request["scene"]["camera"]["heading"].as_f64().unwrap_or(0.0);
    for index in 0..options.streams {
        let made: Value =
            serde_json::from_str(&service.call(Method::POST, "/v1/sessions", request.to_string()).await?)?;
        let path = sessions.push_mut(format!("/v1/sessions/{}", made["id"].as_str().context("no session was made")?));
        let (path, counted) =
            (format!("{path}/stream?codecs={}", options.codec), tallies.push_mut(watch::Sender::default()).clone());
        streams.spawn(service.clone().watch(
            path,
            heading + 360.0 * f64::from(index) / f64::from(options.streams),
            counted,
        ));
    }
    tokio::select! {
        biased;
        Some(ended) = streams.join_next() => ended?,
        outcome = report(service, &tallies, options.seconds) => outcome,
    }
}

async fn report(service: &Service, tallies: &[watch::Sender<Tally>], seconds: u16) -> anyhow::Result<()> {
    let loaded =
        try_join_all(tallies.iter().map(async |own| own.subscribe().wait_for(|tally| tally.whole > 0).await.map(drop)));
    tokio::time::timeout(LOADING_PATIENCE, loaded).await.context("the scene did not load")??;
    tokio::time::sleep(SETTLING).await;
    let read = || Vec::from_iter(tallies.iter().map(|tally| *tally.borrow()));
    let (stages_before, before, began) = (service.stages().await?, read(), Instant::now());
    tokio::time::sleep(Duration::from_secs(seconds.into())).await;
    let (after, seconds, stages_after) = (read(), began.elapsed().as_secs_f64(), service.stages().await?);

    let each =
        |count: fn(&Tally) -> u64| before.iter().zip(&after).map(move |(from, to)| (count(to) - count(from)) as f64);
    let [frames, whole, bytes]: [f64; 3] =
        [each(|tally| tally.frames), each(|tally| tally.whole), each(|tally| tally.bytes)].map(Iterator::sum);
    ensure!(frames > 0.0, "no frame came in {seconds:.0} s");
    let (mean, slowest) = (frames / tallies.len() as f64, each(|tally| tally.frames).fold(f64::MAX, f64::min));
    println!("streams: {}", tallies.len());
    println!("frames a second: {:.1} each, {:.1} for the slowest", mean / seconds, slowest / seconds);
    println!("fully loaded: {:.0}% of frames", 100.0 * whole / frames);
    println!("size: {:.0} kB a frame, {:.0} Mbit/s in all", bytes / frames / 1e3, 8.0 * bytes / seconds / 1e6);
    for (stage, (from, to)) in STAGES.iter().zip(stages_before.iter().zip(stages_after)) {
        println!("{stage}: {:.2} ms a frame", 1e3 * (to[0] - from[0]) / (to[1] - from[1]));
    }
    Ok(())
}

impl Service {
    fn authorized(&self, request: Builder) -> Builder {
        self.authorization.iter().fold(request, |request, value| request.header("authorization", value))
    }

    async fn call(&self, method: Method, path: &str, body: String) -> anyhow::Result<String> {
        let request = Request::builder().method(method).uri(path).header("host", &self.address);
        let request = self.authorized(request).header("content-type", "application/json").body(Body::from(body))?;
        let reply = crate::http::send(&self.address, request).await;
        let (head, body) = reply.with_context(|| format!("cannot reach {}", self.address))?.into_parts();
        let text = String::from_utf8(to_bytes(body, usize::MAX).await?.into())?;
        ensure!(head.status.is_success(), "{} answered {}: {text}", self.address, head.status);
        Ok(text)
    }

    /// The seconds and the frames of each.
    async fn stages(&self) -> anyhow::Result<[[f64; 2]; STAGES.len()]> {
        let metrics = self.call(Method::GET, "/metrics", String::new()).await?;
        let read = |stage: &str, part: &str| {
            let name = format!("farglobe_stage_seconds_{part}{{kind=\"live\",stage=\"{stage}\"}} ");
            metrics.lines().find_map(|line| line.strip_prefix(&name)?.parse().ok()).unwrap_or(f64::NAN)
        };
        Ok(STAGES.map(|stage| [read(stage, "sum"), read(stage, "count")]))
    }

    /// Ends only with an error.
    async fn watch(self: Arc<Self>, path: String, heading: f64, tally: watch::Sender<Tally>) -> anyhow::Result<()> {
        let mut request = format!("ws://{}{path}", self.address).into_client_request()?;
        request.headers_mut().extend(self.authorized(Request::builder()).body(())?.into_parts().0.headers);
        let (mut socket, began) =
            (tokio_tungstenite::connect_async_with_config(request, None, true).await?.0, Instant::now());
        loop {
            match socket.next().await.context("the service ended a stream")?? {
                Message::Binary(frame) => {
                    let (length, rest) = frame.split_first_chunk().context("a frame has no header")?;
                    let header = rest.get(..u32::from_le_bytes(*length) as usize).context("a frame is cut short")?;
                    let header: Value = serde_json::from_slice(header)?;
                    tally.send_modify(|tally| {
                        tally.frames += 1;
                        tally.whole += u64::from(header["complete"] == true);
                        tally.bytes += frame.len() as u64;
                    });
                    let heading = (heading + DEGREES_A_SECOND * began.elapsed().as_secs_f64()).rem_euclid(360.0);
                    let turn = json!({"type": "patch", "patch": {"camera": {"heading": heading}}});
                    socket.feed(json!({"type": "ack", "frame": header["frame"]}).to_string().into()).await?;
                    socket.send(turn.to_string().into()).await?;
                }
                Message::Text(text) => {
                    let event: Value = serde_json::from_str(&text)?;
                    if let (Some("error" | "renderError" | "tileFailed"), Some(detail)) =
                        (event["type"].as_str(), event["detail"].as_str())
                    {
                        bail!("{detail}");
                    }
                }
                _ => {}
            }
        }
    }
}
