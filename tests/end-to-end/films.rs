//! Flights, as numbered images and as MP4.

use std::process::Command;

use image::RgbaImage;
use serde_json::{Value, json};

use crate::support::data::unzipped;
use crate::support::mock::{Answer, Mock};
use crate::support::rasters::geotiff;
use crate::support::service::{MIDDLE, Service, farglobe, position, request, write};
use crate::support::*;

fn crate_at(position: Value) -> Value {
    json!({"type": "box", "position": position, "dimensions": [40, 20, 10], "color": "red"})
}

fn site() -> Value {
    plain(json!({"objects": {"crate": crate_at(json!([8, 47, 5]))}}))
}

fn looking(heading: f64, range: f64) -> Value {
    json!({"target": [8, 47, 5], "range": range, "heading": heading, "pitch": -40})
}

fn film(scene: Value, flight: Value) -> Value {
    json!({"scene": scene, "width": 160, "height": 120, "format": "mp4", "flight": flight})
}

async fn frames(service: &Service, scene: Value, flight: Value) -> Vec<RgbaImage> {
    let reply = service.post("v1/render", &merged(request(scene), json!({"format": "png", "flight": flight}))).await;
    let files = unzipped(&reply.expect(200).body);
    assert!(files.keys().enumerate().all(|(i, name)| *name == format!("{i:06}.png")), "{:?}", files.keys());
    files.values().map(|bytes| image::load_from_memory(bytes).unwrap().into_rgba8()).collect()
}

async fn assert_shows(service: &Service, frame: &RgbaImage, scene: Value, members: Value) {
    let still = service.picture(merged(scene, members.clone())).await;
    let unlike = frame.pixels().zip(still.pixels()).filter(|(a, b)| !is_near(a.0, b.0, 2)).count();
    assert!(unlike <= 2, "{unlike} pixels differ from {members}");
}

#[tokio::test]
async fn frames_are_the_stills_of_an_orbit_with_and_without_easing() {
    let service = Service::start();
    let keyframes = json!([{"at": 0, "camera": looking(10.0, 90.0)}, {"at": 1, "orbit": 320}]);
    // Eased, a quarter of the time makes 5/32 of the turn.
    for (easing, headings) in
        [("linear", [10.0, 90.0, 170.0, 250.0, 330.0]), ("easeInOut", [10.0, 60.0, 170.0, 280.0, 330.0])]
    {
        let frames = frames(&service, site(), json!({"fps": 4, "easing": easing, "keyframes": keyframes})).await;
        assert_eq!(frames.len(), 5);
        for (frame, heading) in frames.iter().zip(headings) {
            assert_shows(&service, frame, site(), json!({"camera": looking(heading, 90.0)})).await;
        }
    }
}

#[tokio::test]
async fn a_flight_goes_over_a_ridge_unless_cameras_may_pass_through_the_ground() {
    let service = Service::start();
    let ridge = |[longitude, _]: [f64; 2]| [if (8.03..8.07).contains(&longitude) { 2000.0 } else { 0.0 }];
    geotiff(&service, "ridge.tif", ([7.9, 46.9, 8.2, 47.1], [120, 80]), "", ridge);
    let keyframes = [(0, 8.0), (1, 8.1)].map(|(at, east)| json!({"at": at, "camera": {"position": [east, 47, 500]}}));
    let (mock, bytes) =
        (Mock::start(&[]).await, std::fs::read(service.folder.path().join("assets/ridge.tif")).unwrap());
    mock.set("ridge.tif", Answer::Then([Answer::Status(403), Answer::Bytes(bytes)].into()));
    let fails_once = &*mock.url("ridge.tif");
    for (url, underground, middle) in
        [("ridge.tif", false, 2100.0), ("ridge.tif", true, 500.0), (fails_once, false, 2100.0)]
    {
        let globe = json!({"terrain": {"type": "geotiff", "url": url}, "underground": underground});
        let members = json!({"outputs": "camera", "onError": "partial", "flight": {"fps": 2, "keyframes": keyframes}});
        let reply = service.post("v1/render", &merged(request(plain(json!({"globe": globe}))), members)).await;
        let files = unzipped(&reply.expect(200).body);
        assert_eq!(files.len(), 3, "{}", reply.header("farglobe-missing"));
        for (bytes, expected) in files.values().zip([500.0, middle, 500.0]) {
            let [.., height] = position(&serde_json::from_slice::<Value>(bytes).unwrap()["cameras"][0]);
            assert!((height - expected).abs() < 1.0, "{height} for {expected}");
        }
    }
}

#[tokio::test]
async fn any_kind_of_camera_is_a_keyframe_in_every_mode() {
    let service = Service::start();
    let cameras = [
        json!({}),
        json!({"fit": "crate", "pitch": -30}),
        json!({"position": [8.0002, 47, 300]}),
        json!({"target": [8, 47]}),
    ];
    let keyframes = Vec::from_iter(cameras.iter().zip(0..).map(|(camera, at)| json!({"at": at, "camera": camera})));
    for mode in ["3d", "columbus", "2d"] {
        let scene = merged(site(), json!({"mode": mode}));
        let frames = frames(&service, scene.clone(), json!({"fps": 2, "keyframes": keyframes})).await;
        for (frame, camera) in frames.iter().step_by(2).zip(&cameras) {
            assert_shows(&service, frame, scene.clone(), json!({"camera": camera})).await;
        }
    }
}

#[tokio::test]
async fn time_runs_and_a_camera_keeps_up_with_what_it_tracks() {
    let service = Service::start();
    // It turns a corner, so a straight way between its ends would lose it.
    let moving = crate_at(json!({"samples": [[0, 8, 47, 5], [30, 8.01, 47, 5], [60, 8.01, 47.01, 5]]}));
    let scene = plain(json!({"objects": {"crate": moving}, "camera": {"track": "crate", "range": 200}}));
    let timed = json!({"fps": 1, "keyframes": [{"at": 0}, {"at": 2, "time": "2025-06-21T12:01:00Z"}]});
    assert!(frames(&service, scene.clone(), timed).await.iter().all(|frame| {
        let [red, green, ..] = frame[(MIDDLE[0], MIDDLE[1])].0;
        red > 100 && green < 9
    }));

    let scene = merged(scene, json!({"clock": {"rate": 0.5}, "camera": {"track": null, "target": [8, 47]}}));
    let frames = frames(&service, scene.clone(), json!({"fps": 1, "keyframes": [{"at": 2}]})).await;
    assert!(frames[0] != frames[2]);
    assert_shows(&service, &frames[2], scene, json!({"time": "2025-06-21T12:00:01Z"})).await;
}

#[cfg(feature = "h264")]
#[tokio::test]
async fn an_mp4_is_what_ffprobe_ffmpeg_and_a_browser_expect() {
    let service = Service::start();
    let scene = merged(site(), json!({"globe": {"baseColor": "#2878c8"}}));
    let flight = json!({"fps": 10, "keyframes": [{"at": 0, "camera": looking(0.0, 300.0)}, {"at": 2.4, "camera": looking(90.0, 80.0)}]});
    let (body, folder) = (film(scene.clone(), flight), service.folder.path());
    let reply = service.post("v1/render", &body).await;
    assert_eq!([reply.expect(200).header("content-type"), reply.header("farglobe-complete")], ["video/mp4", "true"]);
    let place_of = |name: &[u8]| reply.body.windows(4).position(|bytes| bytes == name).unwrap();
    assert!(place_of(b"moov") < place_of(b"mdat"));
    write(folder, "film.json", merged(body.clone(), json!({"format": null})).to_string());
    assert!(farglobe().args(["render", "film.json", "-o", "film.mp4"]).current_dir(folder).status().unwrap().success());
    assert!(std::fs::read(folder.join("film.mp4")).unwrap() == reply.body);

    let run = |program: &str, arguments: &str| {
        let output =
            Command::new(program).args(["-v", "warning"]).args(arguments.split(' ')).current_dir(folder).output();
        let output = output.expect("install ffmpeg");
        assert!(output.status.success() && output.stderr.is_empty(), "{}", output.stderr.escape_ascii());
        output.stdout
    };
    let probed: Value =
        serde_json::from_slice(&run("ffprobe", "-show_streams -show_frames -of json film.mp4")).unwrap();
    let expected = json!({"codec_name": "h264", "width": 160, "height": 120, "avg_frame_rate": "10/1", "nb_frames": "25", "duration": "2.500000", "color_space": "bt709"});
    assert_eq!(merged(probed["streams"][0].clone(), expected), probed["streams"][0]);
    let keys = probed["frames"].as_array().unwrap().iter().enumerate().filter(|(_, frame)| frame["key_frame"] == 1);
    assert_eq!(Vec::from_iter(keys.map(|(i, _)| i)), [0, 20]);
    let decoded =
        run("ffmpeg", "-i film.mp4 -vf scale -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgba -f rawvideo -");
    let last = json!({"scene": merged(scene, json!({"camera": looking(90.0, 80.0)})), "width": 160, "height": 120});
    let last = service.post("v1/render", &last).await.picture();
    let error: usize = decoded[24 * last.len()..].iter().zip(&*last).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!(decoded.len() == 25 * last.len() && error < 3 * last.len(), "{error}");

    let job = crate::jobs::start(&service, &body).await;
    let progress = crate::jobs::reaches(&service, &job, "done").await["progress"].clone();
    assert_eq!(progress, json!({"done": 25, "total": 25, "unit": "frames"}));
    let mut browser = browser::Browser::start().await;
    browser.call("Page.navigate", json!({"url": format!("{}healthz", service.url)})).await;
    browser.wait_for("location.pathname == '/healthz'").await;
    let script = format!(
        "(async () => {{
            const video = Object.assign(document.createElement('video'), {{src: '/{job}/result', muted: true}});
            const until = (name) => new Promise((done, fail) => {{ video['on' + name] = done; video.onerror = () => fail(video.error.message); }});
            await until('loadeddata');
            video.currentTime = 2.25;
            await Promise.all([until('ended'), video.play()]);
            const context = new OffscreenCanvas(160, 120).getContext('2d');
            context.drawImage(video, 0, 0);
            const color = (x, y) => [...context.getImageData(x, y, 1, 1).data];
            return [video.duration, video.videoWidth, [color(80, 60), color(4, 115)]];
        }})()"
    );
    let (duration, width, colors): (f64, u32, [[u8; 4]; 2]) =
        serde_json::from_value(browser.run(&script).await).unwrap();
    assert_eq!((duration, width), (2.5, 160));
    assert!(is_near(colors[0], last[(80, 60)].0, 6) && is_near(colors[1], last[(4, 115)].0, 6), "{colors:?}");
    browser.close().await;

    let coarse = service.post("v1/render", &merged(body, json!({"quality": 20}))).await;
    assert!(coarse.expect(200).body.len() < reply.body.len());
}

#[tokio::test]
async fn a_film_is_complete_or_an_error_and_stops_when_its_caller_leaves() {
    let (service, mock) = (Service::start(), Mock::start(&[]).await);
    mock.set("slow.json", Answer::Never);
    let format = if cfg!(feature = "h264") { "mp4" } else { "png" };
    let of = |url: &str| {
        let scene = plain(json!({"objects": tileset_at(&mock.url(url))}));
        merged(
            film(scene, json!({"fps": 2, "keyframes": [{"at": 1, "camera": looking(0.0, 99.0)}]})),
            json!({"format": format}),
        )
    };
    service.post("v1/render", &of("absent.json")).await.assert_problem(422, &["view 00000", "absent.json"]);
    let partial = service.post("v1/render", &merged(of("absent.json"), json!({"onError": "partial"}))).await;
    assert!(
        partial.expect(200).header("farglobe-complete") == "false"
            && partial.header("farglobe-missing").contains("absent.json")
    );
    let slow = of("slow.json");
    tokio::select! {
        _ = service.post("v1/render", &slow) => panic!("it cannot end"),
        () = eventually("it fetches", async || mock.hanging() == 1) => {}
    }
    eventually("its fetch is dropped", async || mock.hanging() == 0).await;
}

#[tokio::test]
async fn a_faulty_flight_is_refused_at_once() {
    let service = Service::start();
    let keys = |keyframes: Value| json!({"flight": {"keyframes": keyframes}});
    let orthographic = json!({"frustum": {"type": "orthographic", "width": 9}});
    for (members, field) in [
        (json!({"flight": null}), "format: mp4 needs a flight"),
        (json!({"flight": {"fps": 0}}), "flight.fps"),
        (json!({"flight": {"speed": 1}}), "flight.speed"),
        (keys(json!([])), "flight.keyframes"),
        (keys(json!([{"at": 1}, {"at": 1}])), "flight.keyframes[1].at"),
        (keys(json!([{"at": 99_999}])), "frames"),
        (keys(json!([{"at": 0, "orbit": 90}])), "flight.keyframes[0].orbit"),
        (keys(json!([{"at": 0, "camera": {"position": [0, 99]}}])), "flight.keyframes[0].camera.position"),
        (keys(json!([{"at": 0}, {"at": 1, "camera": orthographic}])), "flight.keyframes[1].camera.frustum"),
        (json!({"views": [{}]}), "views"),
    ]
    .into_iter()
    .chain(
        [(json!({"width": 161}), "even"), (json!({"outputs": "depth"}), "outputs")]
            .into_iter()
            .filter(|_| cfg!(feature = "h264")),
    ) {
        let body = merged(film(json!({}), json!({"keyframes": [{"at": 1}]})), members);
        service.post("v1/jobs", &body).await.assert_problem(422, &[field]);
    }
    write(service.folder.path(), "film.json", film(json!({}), json!({"keyframes": [{"at": 1}]})).to_string());
    let output =
        farglobe().args(["render", "film.json", "-o", "film.png"]).current_dir(&service.folder).output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(".mp4"));
}
