//! Named scenes, the short form of a still, its cache headers, and `farglobe sign`.

use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::scripted::Scripted;
use crate::support::service::*;
use crate::support::stage::{STAGE, place_near};
use crate::support::*;

const IMAGE: &str = "v1/scenes/town/image?width=161&height=121";

fn town() -> Value {
    plain(json!({"camera": over_site(), "objects": tileset_at("site.json")}))
}

fn serving(more: &[&str]) -> Service {
    let service = Service::start_with(&[&["--assets", "assets", "--scenes", "assets"], more].concat());
    service.write_all(&site(RED));
    service.write("town.json", town().to_string());
    service
}

fn place(spot: [i32; 2]) -> String {
    let [longitude, latitude] = place_near(STAGE, spot);
    format!("{longitude},{latitude}")
}

fn url_of(request: &Value) -> String {
    format!(
        "v1/render?request={}",
        String::from_iter(url::form_urlencoded::byte_serialize(request.to_string().as_bytes()))
    )
}

async fn revalidate(service: &Service, path: &str, held: &Reply) -> Reply {
    send(service.call(Method::GET, path).header("if-none-match", format!("\"other\", W/{}", held.header("etag")))).await
}

#[tokio::test]
async fn parameters_change_the_camera_and_add_markers_and_paths() {
    let service = serving(&[]);
    assert_eq!(service.get("v1/scenes").await.json()["scenes"], json!(["site", "town"]));
    assert_eq!(service.get("v1/scenes/town/image").await.picture().dimensions(), (600, 400));
    let turned =
        service.get(&format!("{IMAGE}&target=8.5,47.4,10&range=200&heading=30&pitch=-40&fov=50")).await.picture();
    let camera = json!({"position": null, "target": [8.5, 47.4, 10], "range": 200, "heading": 30, "pitch": -40, "frustum": {"fov": 50}});
    assert!(turned == service.picture(merged(town(), json!({"camera": camera}))).await);

    let (marker, path) = (place([-100, 0]), [place([100, -90]), place([100, 90])].join("|"));
    let marked = service
        .get(&format!("{IMAGE}&marker=color:00ff00|{marker}|label:A+%26+B&path=color:blue|width:6|{path}"))
        .await
        .picture();
    let [x, y] = pixel_over([-100.0, 0.0, 0.0]);
    assert_color(&marked, [x, y - 22], GREEN);
    assert_color(&marked, [x, y + 3], WHITE);
    assert_color(&marked, pixel_over([100.0, 40.0, 0.0]), BLUE);

    let far = service.get(&format!("{IMAGE}&bounds=auto&path=color:blue|width:6|20,10|21,10.5")).await.picture();
    assert_color(&far, MIDDLE, BLUE);
    assert!(
        (0..SIZE[1]).all(|y| far[(0, y)].0 == WHITE && far[(SIZE[0] - 1, y)].0 == WHITE),
        "all of it is in the picture"
    );
}

#[tokio::test]
async fn bounds_are_framed_and_automatic_ones_hold_high_and_distant_pins() {
    let service = serving(&[]);
    let framed =
        service.get(&format!("{IMAGE}&bounds=20,10,21,11&path=color:blue|width:6|20,10.5|20.5,10.5")).await.picture();
    assert_color(&framed, [MIDDLE[0] - 55, MIDDLE[1]], BLUE);
    assert_color(&framed, [MIDDLE[0] - 66, MIDDLE[1]], WHITE);
    let pins = async |places: [&str; 2]| {
        let query =
            format!("bounds=auto&marker=color:blue|size:16|{}&marker=color:lime|size:16|{}", places[0], places[1]);
        let picture = service.get(&format!("{IMAGE}&{query}")).await.picture();
        assert!(count(&picture, BLUE) > 10 && count(&picture, GREEN) > 10, "{places:?}");
    };
    pins(["20,10,10000", "20.02,10.01,10000"]).await;
    service.write("town.json", plain(json!({"mode": "columbus"})).to_string());
    pins(["178,-18", "-172,-14"]).await;
}

#[tokio::test]
async fn faulty_urls_are_refused_by_their_parameter() {
    let service = serving(&[]);
    for (query, words) in [
        ("zoom=3", "zoom: unknown parameter"),
        ("width=9", "width: is given twice"),
        ("marker=47,98", "marker: [47.0,98.0]: latitude"),
        ("marker=8,47|colour:red", "marker: \"colour\" is not one of"),
        ("marker=8,47|color:rad", "marker: \"rad\" is not a CSS colour"),
        ("path=enc:_p~iF", "path: enc"),
        ("bounds=auto", "bounds: auto needs"),
        ("bounds=0,0,1", "bounds: "),
        ("bounds=0,0,1,1&pitch=-30", "bounds: takes the place of pitch"),
        ("position=8", "camera.position: "),
    ] {
        service.get(&format!("{IMAGE}&{query}")).await.assert_problem(422, &[words]);
    }
    write(service.folder.path(), "outside.json", "{}");
    for name in ["absent", "..%2Foutside"] {
        service.get(&format!("v1/scenes/{name}/image")).await.assert_problem(404, &["no scene"]);
    }
    service.write("town.json", r#"{"camra": {}}"#);
    service.get(IMAGE).await.assert_problem(500, &["town.json: camra"]);
}

#[tokio::test]
async fn an_etag_holds_until_the_scene_or_its_data_changes() {
    let service = serving(&[]);
    for path in [IMAGE, "v1/scenes/town/tiles/16/34315/22943.png", &url_of(&request(town()))] {
        service.write_all(&site(RED));
        let red = service.get(path).await;
        assert_eq!(red.expect(200).header("cache-control"), "public, no-cache");
        let again = revalidate(&service, path, &red).await;
        assert_eq!((again.status, again.header("etag"), again.body.len()), (304, red.header("etag"), 0));
        service.write_all(&site(BLUE));
        let blue = revalidate(&service, path, &red).await;
        assert!(count(&blue.picture(), BLUE) > 0 && blue.header("etag") != red.header("etag"), "{path}");
    }
    let blue = service.get(IMAGE).await;
    service.write("town.json", merged(town(), json!({"objects": null})).to_string());
    assert_color(&revalidate(&service, IMAGE, &blue).await.picture(), MIDDLE, WHITE);

    service.write("town.json", merged(town(), json!({"objects": tileset_at("absent.json")})).to_string());
    let partial = service.get(&format!("{IMAGE}&onError=partial")).await;
    assert_eq!((partial.expect(200).header("cache-control"), partial.header("etag")), ("no-store", ""));
}

#[tokio::test]
async fn a_picture_is_fresh_as_long_as_its_sources_and_a_304_draws_nothing() {
    let service = serving(&["--scene-seconds", "30"]);
    let server =
        Scripted::start(|asked| ([("cache-control", "max-age=500")], asked.among(&site(RED), "")).into_response())
            .await;
    let path = url_of(&request(merged(town(), json!({"objects": tileset_at(&server.url("site.json"))}))));
    let first = service.get(&path).await;
    let seconds: u32 =
        first.expect(200).header("cache-control").strip_prefix("public, max-age=").unwrap().parse().unwrap();
    assert!((400..=500).contains(&seconds));
    eventually("it has warmed up", async || service.get("readyz").await.status == 200).await;
    let lookups = service.metric("cache_hits_total").await;
    revalidate(&service, &path, &first).await.expect(304);
    assert_eq!(service.metric("cache_hits_total").await, lookups);
    assert_eq!(service.get(&url_of(&request(json!({})))).await.header("cache-control"), "public, max-age=86400");
    assert_eq!(service.get(IMAGE).await.header("cache-control"), "public, max-age=30");
}

#[tokio::test]
async fn a_signature_opens_one_picture_or_one_scenes_tiles() {
    let mut service = serving(&["--token", "secret", "--scene-seconds", "9000"]);
    service.write("r.json", request(town()).to_string());
    let sign = |what: &str| {
        farglobe()
            .args(["sign", what])
            .env("FARGLOBE_TOKEN", "secret")
            .current_dir(service.folder.path())
            .output()
            .unwrap()
    };
    let signed = |what: &str| String::from_utf8(sign(what).stdout).unwrap().trim().to_owned();
    let image = signed(&format!("{}{IMAGE}&marker=8.5,47.4|label:Zürich HB", service.url));
    let image = image.strip_prefix(&service.url).unwrap();
    let (still, tiles) = (signed("assets/r.json"), signed("v1/scenes/town/tiles.json"));
    assert!(!sign("v1/scenes/town/image?zoom=3").status.success() && !sign("v1/assets").status.success());

    service.get(IMAGE).await.expect(401);
    let reply = service.get(&image.replace("%2C", ",").replace('+', "%20")).await;
    let seconds: u32 =
        reply.expect(200).header("cache-control").strip_prefix("public, max-age=").unwrap().parse().unwrap();
    assert!(seconds <= 3600, "it is not kept past its signature");
    assert_color(&service.get(&still).await.picture(), MIDDLE, RED);
    let template = service.get(&tiles).await.expect(200).json()["tiles"][0].as_str().unwrap().replace(&service.url, "");
    service.get(&template.replace("{z}/{x}/{y}", "5/9/9")).await.expect(200);
    for other in [
        image.replace("161", "162"),
        format!("{image}&marker=0,0"),
        image.replace("town", "site"),
        tiles.replace("town", "site"),
        tiles.replace("tiles.json", "image"),
    ] {
        service.get(&other).await.expect(401);
    }

    service.token = Some("secret".into());
    assert_eq!(service.get(IMAGE).await.header("cache-control"), "private, max-age=9000");
    let url = service.post("v1/sign", &json!({"url": IMAGE})).await.expect(200).json()["url"].clone();
    service.token = None;
    assert_color(&service.get(url.as_str().unwrap()).await.picture(), MIDDLE, RED);
}
