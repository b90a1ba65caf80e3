use farglobe_formats::{Bitmap, Channels, Staged};
use farglobe_protocol::{Limits, RenderRequest};
use farglobe_world::{Aim, Effort};
use serde_json::json;

use super::*;
use crate::viewing::Viewing;
use crate::{Engine, LiveView, Policy, Settings};

fn engine() -> Engine {
    let (policy, limits) = (Policy::default(), Limits { pixels: 1 << 20, objects: 9, ..Limits::WIDEST });
    let (memory_bytes, cache_bytes) = (128 << 20, 64 << 20);
    Engine::start(Settings {
        policy,
        limits,
        adapter: Default::default(),
        memory_bytes,
        cache_bytes,
        max_vertices: 9,
        max_queue: 9,
    })
    .unwrap()
}

fn earth() -> RenderRequest {
    RenderRequest::from_json(json!({"width": 64, "height": 48, "scene": {"antialias": "none"}})).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gpu_error_or_a_panic_harms_only_its_own_job() {
    let engine = engine();
    let before = engine.render(&earth(), |_| {}).await.unwrap().bytes;
    let mut bystander = engine.live();
    while !bystander.look(&earth().subject, Effort::FULL).await.unwrap().report.is_complete() {}

    let mut viewing = Viewing::new(&engine, Lane::Still);
    let mut selection = viewing.select(&earth().subject, Aim::picture(false, Effort::FULL)).await.unwrap().found;
    let no_pixels = Bitmap { width: 0, height: 0, channels: Channels::Grey, pixels: Vec::new() };
    selection.frame.panes[0].list.globe.tiles[0].skins[0][0].as_mut().unwrap().skin =
        Arc::new(Staged::new(vec![no_pixels]));
    assert!(matches!(viewing.draw(Arc::new(selection)).await, Err(Failure::Render(_))));
    assert_eq!(engine.render(&earth(), |_| {}).await.unwrap().bytes, before);

    let thread = &engine.0.render_thread;
    let panicking = thread.run::<()>(Lane::Still, thread.generation(), |_| panic!("on purpose"));
    assert!(matches!(panicking.await, Err(Failure::Render(_))));
    assert_eq!(engine.render(&earth(), |_| {}).await.unwrap().bytes, before);
    let sight = bystander.look(&earth().subject, Effort::FULL).await.unwrap();
    assert!(bystander.draw(&sight).await.unwrap().is_some());
}

async fn live_picture(view: &mut LiveView) -> Vec<u8> {
    loop {
        let sight = view.look(&earth().subject, Effort::FULL).await.unwrap();
        if !sight.report.is_complete() {
            view.arrival().await;
        } else if let Some(drawn) = view.draw(&sight).await.unwrap() {
            return farglobe_encode::encode(&drawn.pixels(), Default::default()).unwrap();
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lost_device_is_rebuilt_and_nobody_notices() {
    let engine = engine();
    let (thread, mut view, request) = (&engine.0.render_thread, engine.live(), earth());
    let before = live_picture(&mut view).await;
    for restarts in 1..=3 {
        // The loss is first met by whichever job comes next.
        let frame = Viewing::new(&engine, Lane::Still)
            .select(&request.subject, Aim::picture(true, Effort::FULL))
            .await
            .unwrap()
            .found
            .frame;
        let lose = thread.run(Lane::Still, thread.generation(), move |renderer| {
            let in_flight = renderer.draw(&frame);
            renderer.destroy_device();
            in_flight
        });
        let render = || engine.render(&request, |_| {});
        let (_, first, second, live) = tokio::join!(lose, render(), render(), live_picture(&mut view));
        assert!(first.unwrap().bytes == before && second.unwrap().bytes == before && live == before);
        assert!(render().await.unwrap().bytes == before && live_picture(&mut view).await == before);
        assert!(engine.health().is_ok() && engine.statistics().renderer_restarts == restarts);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn health_follows_the_render_thread() {
    let engine = engine();
    engine.adapter().await.unwrap();
    let thread = &engine.0.render_thread;
    let much_later = || thread.shared.health(Instant::now() + 2 * STUCK_AFTER);
    assert!(much_later().is_ok(), "idle is healthy");

    let ((entered, is_inside), (release, gate)) = (oneshot::channel(), mpsc::channel::<()>());
    let hang = thread.run::<()>(Lane::Still, thread.generation(), move |_| {
        let _ = (entered.send(()), gate.recv());
        Err(RenderError::NoAdapter)
    });
    let observe = async move {
        is_inside.await.unwrap();
        let health = much_later();
        drop(release);
        health
    };
    assert_eq!(tokio::join!(hang, observe).1.unwrap_err().status, 503);
}
