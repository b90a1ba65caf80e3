//! The browser client, in real Chromium.

use serde_json::json;

use crate::support::browser::Browser;
use crate::support::fixtures::*;
use crate::support::mock::{Answer, Mock};
use crate::support::proxy::Proxy;
use crate::support::service::{Service, position};
use crate::support::*;

async fn assert_shows_the_still(browser: &mut Browser, service: &Service, session: &str) {
    eventually("the canvas equals the still", async || browser.canvas().await == service.still(session).await).await;
}

/// Moves the camera a little, and gives the last frame drawn on the way.
const NUDGE: &str = "(async () => { for (let i = 0; i < 6; i++) await session.update({camera: {roll: Math.random()}}); \
                     return frames.findLast((frame) => !frame.exact) })()";

#[tokio::test]
async fn the_mouse_and_the_keyboard_move_the_camera_and_the_canvas_follows_its_size() {
    let (service, mut browser) = (Service::start(), Browser::start().await);
    let session = service.session(json!({})).await;
    browser.show(&service.viewer(&session)).await;
    let anchor = service.under(&session, [190, 140]).await;
    browser.drag([190.5, 140.5], [230.5, 160.5]).await;
    // A pixel is about 70 km.
    eventually("the ground follows the pointer", async || {
        service.under(&session, [230, 160]).await.distance(anchor) < 70e3
    })
    .await;

    let place = async || position(&service.camera(&session).await);
    let before = place().await;
    browser.mouse("mouseWheel", [230.5, 160.5], json!({"deltaX": 0, "deltaY": -300})).await;
    eventually("the wheel halves the distance", async || place().await[2] < 0.55 * before[2]).await;
    let key = |kind| json!({"type": kind, "code": "ArrowDown", "key": "ArrowDown"});
    browser.call("Input.dispatchKeyEvent", key("keyDown")).await;
    eventually("the key moves it south", async || place().await[1] < 0.0).await;
    browser.call("Input.dispatchKeyEvent", key("keyUp")).await;
    assert_shows_the_still(&mut browser, &service, &session).await;

    for (width, ratio, size) in [(300, 1.0, "300,200"), (250, 2.0, "500,400")] {
        browser.resize(width, 200, ratio).await;
        browser.wait_for(&format!("String([view.canvas.width, view.canvas.height]) === '{size}'")).await;
    }
    assert_shows_the_still(&mut browser, &service, &session).await;
    browser.close().await;
}

#[tokio::test]
async fn fingers_drag_pinch_and_tilt() {
    let (service, mut browser) = (Service::start(), Browser::start().await);
    let session = service.session(plain(json!({"camera": {"position": [8, 47, 4000]}}))).await;
    browser.call("Emulation.setTouchEmulationEnabled", json!({"enabled": true, "maxTouchPoints": 2})).await;
    browser.show(&service.viewer(&session)).await;
    let mut gesture = async |fingers: &dyn Fn(f64) -> Vec<[f64; 2]>| {
        for step in 0..=8 {
            browser.touch(if step == 0 { "touchStart" } else { "touchMove" }, &fingers(f64::from(step) / 8.0)).await;
        }
        tokio::time::sleep(std::time::Duration::from_millis(150)).await;
        browser.touch("touchEnd", &[]).await;
        browser.run("session.stop()").await;
        service.camera(&session).await
    };
    let anchor = service.under(&session, [100, 100]).await;
    gesture(&|part| vec![[100.5 + 80.0 * part, 100.5 + 40.0 * part]]).await;
    assert!(service.under(&session, [180, 140]).await.distance(anchor) < 12.0, "a pixel is 12 m");
    let pinched = gesture(&|part| vec![[160.0 - 40.0 * part, 150.0], [240.0 + 40.0 * part, 150.0]]).await;
    assert!((position(&pinched)[2] - 2000.0).abs() < 20.0, "{pinched}");
    let tilted = gesture(&|part| vec![[160.0, 200.0 - 75.0 * part], [240.0, 200.0 - 75.0 * part]]).await;
    assert!((tilted["pitch"].as_f64().unwrap() + 45.0).abs() < 1.0, "{tilted}");
    browser.close().await;
}

#[tokio::test]
async fn each_codec_keeps_the_colours() {
    let (service, mut browser) = (Service::start(), Browser::start().await);
    let session = service.session(plain(json!({}))).await;
    for codec in ["jpeg", "h264"].into_iter().filter(|&codec| codec != "h264" || cfg!(feature = "h264")) {
        browser.show(&format!("{}&codecs={codec}", service.viewer(&session))).await;
        browser.run("session.configure({render: 'continuous'})").await;
        for [r, g, b] in [
            [255, 0, 0],
            [0, 255, 0],
            [0, 0, 255],
            [0, 0, 0],
            [255, 255, 255],
            [40, 40, 40],
            [128, 128, 128],
            [200, 140, 60],
        ] {
            browser.run(&format!("session.update({{globe: {{baseColor: 'rgb({r} {g} {b})'}}}})")).await;
            let picture = browser.canvas().await;
            let found = picture[(picture.width() / 2, picture.height() / 2)].0;
            // Chromium's software conversion takes BT.709's blue coefficient as 2, not 2.112: up to 14 levels out.
            let blue_slack = if codec == "h264" && g != b { 14 } else { 4 };
            assert!(
                is_near([found[0], found[1], b, found[3]], [r, g, b, 255], 4) && found[2].abs_diff(b) <= blue_slack,
                "{codec} shows {found:?} for {r} {g} {b}"
            );
            assert_eq!(browser.run("session.frame.codec").await, codec);
        }
        browser.run("session.configure({})").await;
        assert_shows_the_still(&mut browser, &service, &session).await;
    }
    browser.close().await;
}

#[cfg(feature = "h264")]
#[tokio::test]
async fn a_lost_decoder_is_rebuilt_and_a_broken_one_gives_way_to_jpeg() {
    let (service, mut browser) = (Service::start(), Browser::start().await);
    let session = service.session(json!({})).await;
    browser.show(&format!("{}&codecs=h264", service.viewer(&session))).await;
    let spy = "decoders = []; VideoDecoder = class extends VideoDecoder { constructor(init) { super(init); decoders.push(this) } }";
    browser.run(&format!("{spy}; session.configure({{render: 'continuous'}})")).await;
    browser.wait_for("frames.some((frame) => frame.codec === 'h264' && !frame.key)").await;
    browser.run("decoders[0].close(); frames.length = 0").await;
    browser.wait_for("decoders.length === 2 && frames.filter((frame) => frame.codec === 'h264').length > 5").await;

    browser.run("VideoDecoder.prototype.decode = () => { throw new Error('no decoder') }; 0").await;
    browser.wait_for("session.frame.codec === 'jpeg'").await;
    browser.close().await;
}

#[tokio::test]
async fn a_hidden_tab_gets_no_frames_and_catches_up() {
    let (service, mut browser) = (Service::start(), Browser::start().await);
    let session = service.session(json!({})).await;
    browser.show(&service.viewer(&session)).await;
    browser.set_hidden(true).await;
    browser.run("session.stop().then(() => { frames.length = 0 })").await;
    service.patch(&session, json!({"mode": "2d"})).await;
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    assert_eq!(browser.run("frames.length").await, 0);
    browser.set_hidden(false).await;
    assert_shows_the_still(&mut browser, &service, &session).await;
    browser.close().await;
}

#[tokio::test]
async fn over_plain_http_under_a_sub_path_it_uses_jpeg_and_survives_a_cut() {
    let ((proxy, service), mut browser) = (Proxy::start().await, Browser::start().await);
    browser.show(&proxy.url).await;
    assert_eq!(browser.run("[isSecureContext, typeof VideoDecoder]").await, json!([false, "undefined"]));
    assert_eq!(browser.run(NUDGE).await["codec"], "jpeg");
    let session = format!("v1/sessions/{}", browser.run("session.id").await.as_str().unwrap());

    proxy.set_cut(true);
    browser.wait_for("session.state === 'reconnecting'").await;
    browser.run("queued = session.update({mode: '2d'}); 0").await;
    service.patch(&session, json!({"globe": {"lighting": true}})).await;
    proxy.set_cut(false);
    browser.run("queued").await;
    assert_eq!(service.get(&format!("{session}/scene")).await.json()["mode"], "2d");
    assert_shows_the_still(&mut browser, &service, &session).await;

    proxy.set_cut(true);
    service.send(reqwest::Method::DELETE, &session, &json!({})).await.expect(204);
    proxy.set_cut(false);
    browser.wait_for("session.state === 'closed'").await;
    browser.close().await;
}

#[tokio::test]
async fn a_second_viewer_with_a_view_only_link_follows_the_first() {
    let (service, mut first, mut second) = (Service::start(), Browser::start().await, Browser::start().await);
    let session = service.session(json!({})).await;
    first.show(&service.viewer(&session)).await;
    second.show(&service.viewer(&service.view_only(&session).await)).await;
    second.drag([190.0, 140.0], [230.0, 160.0]).await;
    assert!(service.camera(&session).await.is_null());
    first.drag([190.0, 140.0], [230.0, 160.0]).await;
    second.wait_for("session.frame.revision > 1").await;
    assert_shows_the_still(&mut second, &service, &session).await;
    assert_eq!(second.run("document.getElementById('modes').checkVisibility()").await, false);
    first.close().await;
    second.close().await;
}

#[tokio::test]
async fn the_examples_work_from_another_origin() {
    let (pages, mut browser) = (Mock::start(&[]).await, Browser::start().await);
    let service = Service::start_with(&["--assets", "assets", "--allow-origin", &pages.url("")]);
    service.write_all(&site(RED));
    for (name, page) in
        [("embed", include_str!("../../examples/embed.html")), ("control", include_str!("../../examples/control.html"))]
    {
        pages.set(name, Answer::Bytes(page.replace("http://localhost:8080/", &service.url).into()));
        browser.show(&pages.url(name)).await;
    }
    browser.click("#alps").await;
    browser.wait_for("session.frame.exact && Math.abs(session.frame.camera.position[0] - 10.5) < 1e-6").await;

    let middle = "[view.clientWidth / 2, view.clientHeight / 2]";
    let patch = json!({"camera": over_site(), "objects": tileset_at("site.json")});
    let script = format!(
        "session.update({patch}).then(() => [...view.canvas.getContext('2d').getImageData(view.canvas.width / 2, view.canvas.height / 2, 1, 1).data])"
    );
    assert!(
        is_near(serde_json::from_value(browser.run(&script).await).unwrap(), RED, 8),
        "it resolves when the change shows"
    );
    assert_eq!(browser.run(&format!("session.pick({middle})")).await["object"], "site");
    assert_eq!(
        browser.run("session.update({mode: 1}).catch((error) => [error.name, error.status])").await,
        json!(["Problem", 422])
    );
    assert_eq!(browser.run("session.screenshot({format: 'webp'}).then((blob) => blob.type)").await, "image/webp");
    assert_eq!(
        browser.run("Promise.all([session.flyTo({}), session.flyTo({fit: 'site'}, {duration: 0})])").await,
        json!([false, true])
    );
    let moved =
        "(async () => { document.body.append(view); return (await view.ready).id === session.id && session.state })()";
    assert_eq!(browser.run(moved).await, "closed", "moving the element keeps its session, on a new socket");
    browser.close().await;
}

#[tokio::test]
async fn what_a_socket_cannot_carry_is_an_error_and_an_element_keeps_its_session() {
    let (service, mut browser) = (Service::start_with(&["--max-body-mb", "1"]), Browser::start().await);
    let session = service.session(json!({})).await;
    browser.show(&service.viewer(&session)).await;
    let large = "session.update({background: 'x'.repeat(2e6)}).catch((problem) => problem.status)";
    assert_eq!(browser.run(large).await, 413);
    let refused = "session.constructor.join(session.id, {size: {width: 9000, height: 9}})\
                   .then((other) => other.pick([0, 0])).catch((problem) => problem.message)";
    assert!(browser.run(refused).await.as_str().unwrap().contains("width"));

    let own = "(async () => { const own = document.body.appendChild(document.createElement('farglobe-view')); \
               const first = await own.ready; own.setAttribute('scene', '{\"mode\": \"2d\"}'); const second = await own.ready; \
               const { mode } = await second.getScene(); await second.destroy(); own.remove(); document.body.append(own); \
               return [first === second, mode, (await own.ready).id === first.id] })()";
    assert_eq!(browser.run(own).await, json!([true, "2d", false]));
    browser.close().await;
}
