//! `farglobe doctor` and `farglobe health`.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use farglobe_encode::{Coarseness, HAS_H264};
use farglobe_engine::{Drawn, Engine, list_adapters};
use farglobe_protocol::SessionRequest;
use farglobe_protocol::stream::Codec;
use farglobe_world::Effort;
use serde_json::json;

use crate::cli::EngineOptions;

const HEALTH_PATIENCE: Duration = Duration::from_secs(5);

/// It also fills the driver's shader cache.
pub async fn examine(options: EngineOptions) -> anyhow::Result<()> {
    println!("farglobe {}", env!("CARGO_PKG_VERSION"));
    println!("cores: {}\nmemory budget: {} MiB", std::thread::available_parallelism()?, options.memory_mb());
    list_adapters()
        .iter()
        .enumerate()
        .for_each(|(number, adapter)| println!("adapter found: {adapter}, number {number}"));
    let engine = options.start_engine(None)?;
    println!("adapter in use: {}", engine.adapter().await?);

    let began = Instant::now();
    let drawn = draw_earth(&engine).await?;
    let (pixels, took) = (drawn.pixels(), began.elapsed());
    let at = |x: usize, y: usize| &pixels.bytes[y * pixels.stride + 4 * x..][..3];
    let (ocean, space) = (at(320, 180), at(0, 0));
    ensure!(
        ocean[2] > ocean[0].saturating_add(20) && space == [0; 3],
        "the test frame is wrong: the ocean is {ocean:?} and space {space:?}"
    );
    println!("test frame: right, in {} ms", took.as_millis());

    for (name, codec) in [("png", Codec::Png), ("jpeg", Codec::Jpeg), ("webp", Codec::Webp), ("h264", Codec::H264)] {
        if codec == Codec::H264 && !HAS_H264 {
            println!("encoder {name}: left out of this build");
            continue;
        }
        let began = Instant::now();
        let packet = farglobe_encode::open(codec)?.encode(&pixels, Coarseness(0))?;
        println!("encoder {name}: {} bytes in {:.1} ms", packet.bytes.len(), began.elapsed().as_secs_f64() * 1000.0);
    }
    engine.rehearse().await;
    Ok(())
}

async fn draw_earth(engine: &Engine) -> anyhow::Result<Drawn> {
    let over_the_pacific = json!({"camera": {"position": [-140, 0, 2e7]}, "environment": {"stars": false}});
    let subject = SessionRequest::from_json(json!({"width": 640, "height": 360, "scene": over_the_pacific}))?.subject;
    let mut view = engine.live();
    loop {
        let sight = view.look(&subject, Effort::FULL).await?;
        if sight.report.pending > 0 {
            view.arrival().await;
        } else if let Some(drawn) = view.draw(&sight).await? {
            return Ok(drawn);
        }
    }
}

pub async fn ask_health(address: SocketAddr) -> anyhow::Result<()> {
    let address = crate::serve::reachable(address);
    let request = axum::http::Request::get("/healthz").header("host", "localhost").body(axum::body::Body::empty())?;
    let reply = tokio::time::timeout(HEALTH_PATIENCE, crate::http::send(&address.to_string(), request)).await;
    let status = reply.context("no reply")?.with_context(|| format!("cannot reach {address}"))?.status();
    ensure!(status.is_success(), "{address} answered {status}");
    Ok(())
}
