//! What moving views are encoded as, and how viewers share that.

use reqwest::Method;
use serde_json::json;

use crate::support::browser::Browser;
use crate::support::service::{MIDDLE, SIZE, Service};
use crate::support::socket::Client;
use crate::support::*;

#[cfg(feature = "h264")]
#[tokio::test]
async fn viewers_in_step_share_their_video_and_one_who_lags_starts_afresh() {
    let service = Service::start();
    let session = service.session(json!({})).await;
    let link = service.view_only(&session).await;
    let mut clients =
        [Client::join(&service, &session, "codecs=h264").await, Client::join(&service, &link, "codecs=h264").await];
    for client in &mut clients {
        client.settled().await;
        client.frames.clear();
    }
    let [owner, watcher] = &mut clients;
    owner.request(json!({"type": "configure", "render": "continuous", "fps": 4})).await;
    let take = async |client: &mut Client, count| {
        while client.frames.len() < count {
            client.receive().await;
        }
    };
    tokio::join!(take(owner, 5), take(watcher, 5));
    for (i, (a, b)) in owner.frames.iter().zip(&watcher.frames).enumerate() {
        assert!(a.header["codec"] == "h264" && a.header["key"] == (i == 0), "{}", a.header);
        // The same draw, and the same run of the encoder.
        assert!(
            a.bytes == b.bytes
                && a.header["time"] == b.header["time"]
                && a.header["timing"]["encode"] == b.header["timing"]["encode"]
        );
    }

    take(owner, 12).await;
    tokio::join!(take(owner, 16), take(watcher, 10));
    let keys = |client: &Client| client.frames.iter().filter(|frame| frame.header["key"] == true).count();
    assert_eq!([keys(owner), keys(watcher)], [1, 2]);
}

#[tokio::test]
async fn a_transparent_background_stays_so_in_motion() {
    let service = Service::start();
    let session = service.session(plain(json!({"background": "transparent"}))).await;
    let mut client = Client::join(&service, &session, "codecs=h264,jpeg").await;
    client.request(json!({"type": "configure", "render": "continuous"})).await;
    let picture =
        client.until(|frame| frame.header["codec"] == "webp" && frame.header["complete"] == true).await.picture();
    assert_eq!((picture[(0, 0)][3], picture[MIDDLE.into()][3]), (0, 255));
}

#[tokio::test]
async fn motion_jpeg_follows_the_scene_at_one_size() {
    let service = Service::start();
    let session = service.session(plain(json!({}))).await;
    let path = format!("{}/stream.mjpeg", service.view_only(&session).await);
    let mut reply = service.call(Method::GET, &path).send().await.unwrap();
    assert_eq!(reply.headers()["content-type"], "multipart/x-mixed-replace; boundary=frame");
    let mut bytes = Vec::new();
    for (name, color) in [("red", RED), ("lime", GREEN), ("blue", BLUE)] {
        service.patch(&session, json!({"globe": {"baseColor": name}})).await;
        loop {
            let head = bytes
                .windows(4)
                .position(|four| four == b"\r\n\r\n")
                .map(|end| String::from_utf8_lossy(&bytes[..end + 4]).into_owned());
            let span = head.map(|head| {
                let length = head.strip_prefix("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: ").unwrap();
                head.len()..head.len() + length.trim().parse::<usize>().unwrap()
            });
            let Some(span) = span.filter(|span| span.end + 2 <= bytes.len()) else {
                bytes.extend(reply.chunk().await.unwrap().unwrap());
                continue;
            };
            let picture = image::load_from_memory(&bytes[span.clone()]).unwrap().into_rgba8();
            bytes.drain(..span.end + 2);
            assert_eq!(picture.dimensions(), SIZE.into());
            if is_near(picture[MIDDLE.into()].0, color, 4) {
                break;
            }
        }
    }

    let mut browser = Browser::start().await;
    browser.show(&service.url).await;
    browser.run(&format!("image = document.body.appendChild(Object.assign(new Image(), {{src: '{path}'}})); 0")).await;
    let middle = "(() => { const context = new OffscreenCanvas(1, 1).getContext('2d'); context.drawImage(image, -80, -60); return context.getImageData(0, 0, 1, 1).data })()";
    browser.wait_for(&format!("{middle}[2] > 240")).await;
    service.patch(&session, json!({"globe": {"baseColor": "red"}})).await;
    browser.wait_for(&format!("{middle}[0] > 240")).await;
    browser.close().await;
}
