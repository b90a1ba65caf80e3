//! Cesium ion and Google's 3D Tiles, as mocks of what their documentation describes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::scripted::{Scripted, status};
use crate::support::service::{MIDDLE, Service};
use crate::support::socket::Client;
use crate::support::*;

/// Asset 1 is terrain, 2 imagery, 3 a tileset, 4 a tileset on `google`, and 5 imagery of an unknown service.
struct Hosts {
    api: Scripted,
    assets: Scripted,
    google: Scripted,
    /// Tokens and sessions are good only while this stays the same.
    era: Arc<AtomicU32>,
}

const TILE_MAP: &str = r#"<TileMap><SRS>EPSG:4326</SRS><BoundingBox minx="-180" miny="-90" maxx="180" maxy="90"/>
    <TileFormat width="256" height="256" extension="png"/>
    <TileSets profile="geodetic"><TileSet href="0" order="0"/></TileSets></TileMap>"#;

/// A coarse card for far views, and three fine ones in a tileset of their own, each with its credits.
fn city() -> Files {
    let card = |name: &str, x, half, color| {
        let members =
            merged(unlit(color), json!({"asset": {"copyright": format!("<a href='x'>Maps</a>;{name}&nbsp;survey")}}));
        file(&format!("{name}.glb"), glb(&[square([x, 0.0, 20.0], half)], members))
    };
    let children = ["west", "middle", "east"].map(|name| tile(Some(&format!("{name}.glb")), json!({})));
    let inner = tile(Some("coarse.glb"), json!({"geometricError": 20, "children": children}));
    let refused = tile(None, json!({"geometricError": 99, "children": [tile(Some("refused.glb"), json!({}))]}));
    vec![
        file("inner.json", tileset_with(glam::DMat4::IDENTITY, inner.clone()).to_string()),
        file("tileset.json", tileset(inner)),
        file("refusing.json", tileset(refused)),
        file("point.geojson", json!({"type": "Point", "coordinates": SITE}).to_string()),
        card("coarse", 0.0, 70.0, BLACK),
        card("west", -50.0, 20.0, RED),
        card("middle", 0.0, 20.0, GREEN),
        card("east", 50.0, 20.0, BLUE),
    ]
}

impl Hosts {
    async fn start() -> Self {
        let era = Arc::new(AtomicU32::new(1));
        let (now, files) = (era.clone(), city());
        let google = Scripted::start(move |asked| {
            let session = format!("CO{}session", now.load(SeqCst));
            let refusal = |code, message: String| status(code, json!({"error": {"code": code, "message": message}}));
            if asked.parameter("key") != "GOOGLE-KEY" {
                refusal(400, format!("API key {} not valid. Please pass a valid API key.", asked.parameter("key")))
            } else if asked.path == "v1/3dtiles/root.json" {
                let child = tile(Some(&format!("/v1/3dtiles/files/inner.json?session={session}")), json!({}));
                let root = tileset(tile(None, json!({"geometricError": 1e6, "children": [child]})));
                ([("cache-control", "private, max-age=14400")], root).into_response()
            } else if asked.parameter("session") != session || asked.query.matches("session=").count() != 1 {
                refusal(400, "Request contains an invalid argument.".into())
            } else {
                asked.among(&files, "v1/3dtiles/files/")
            }
        })
        .await;

        let now = era.clone();
        let tiles = ["0/0/0.png", "0/1/0.png"].map(|path| file(path, solid(BLUE)));
        let folders = [landscape(), [&tiles[..], &[file("tilemapresource.xml", TILE_MAP)]].concat(), city()];
        let assets = Scripted::start(move |asked| {
            let id: usize = asked.path[..1].parse().unwrap();
            let is_good = asked.header("authorization") == format!("Bearer ASSET-{id}-{}", now.load(SeqCst));
            match is_good && !asked.path.ends_with("refused.glb") {
                true => asked.among(&folders[id - 1], &format!("{id}/")),
                false => status(401, json!({"code": "InvalidCredentials", "message": "Invalid access token"})),
            }
        })
        .await;

        let (now, base, root) = (era.clone(), assets.url(""), google.url("v1/3dtiles/root.json?key=GOOGLE-KEY"));
        let api = Scripted::start(move |asked| {
            if asked.header("authorization") != "Bearer ACCOUNT" {
                let message = format!("Invalid access token: {}", asked.header("authorization"));
                return status(401, json!({"code": "INVALID_TOKEN", "message": message}));
            }
            let id = asked.path.strip_prefix("v1/assets/").unwrap().strip_suffix("/endpoint").unwrap();
            let hosted = |kind, path| json!({"type": kind, "url": format!("{base}{path}"), "accessToken": format!("ASSET-{}-{}", &id[..1], now.load(SeqCst))});
            let endpoint = match id {
                "1" => hosted("TERRAIN", "1/"),
                "2" => hosted("IMAGERY", "2/"),
                "3" => hosted("3DTILES", "3/tileset.json?v=2"),
                "33" => hosted("3DTILES", "3/refusing.json"),
                "34" => hosted("GEOJSON", "3/point.geojson"),
                "35" => hosted("GLTF", "3/middle.glb"),
                "4" => json!({"type": "3DTILES", "externalType": "3DTILES", "options": {"url": root}}),
                "5" => json!({"type": "IMAGERY", "externalType": "GOOGLE_EARTH", "options": {"url": root}}),
                _ => return status(404, json!({"code": "ResourceNotFound", "message": "Resource Not Found"})),
            };
            let logo = r#"<span><a href="https://host.example"><img alt="Host" src="logo.png"></a></span>"#;
            let credits = json!([{"html": logo, "collapsible": false}, {"html": format!("<a>&copy; Asset {id}</a>")}]);
            status(200, merged(endpoint, json!({"attributions": credits})))
        })
        .await;
        Self { api, assets, google, era }
    }

    fn service(&self, more: &[&str]) -> Service {
        Service::start_with(&[&["--ion-server", &self.api.url(""), "--log", "farglobe=debug"], more].concat())
    }
}

fn showing(url: &str, height: u32) -> Value {
    plain(json!({"camera": {"position": [SITE[0], SITE[1], height]}, "objects": tileset_at(url)}))
}

const FAR: u32 = 900;
const NEAR: u32 = 150;

async fn expect_credits(service: &Service, scene: Value, credits: &[&str]) {
    let mut client = Client::join(service, &service.session(scene).await, "").await;
    client.event(json!({"type": "credits", "credits": credits})).await;
}

#[tokio::test]
async fn ion_gives_terrain_imagery_and_tilesets_with_their_credits() {
    let hosts = Hosts::start().await;
    let service = hosts.service(&["--ion-token", "ACCOUNT"]);
    let globe = json!({"terrain": terrain_at("ion://1"), "imagery": [{"type": "tms", "url": "ion://2"}]});
    let scene = merged(showing("ion://3", NEAR), json!({"globe": globe}));
    let picture = service.picture(scene.clone()).await;
    assert_color(&picture, MIDDLE, GREEN);
    assert_color(&picture, [80, 5], BLUE);
    let ground = service::position(&service.pick(scene.clone(), &[[80, 5]]).await[0])[2];
    assert!((0.9..7.1).contains(&ground), "{ground}");
    assert_eq!(hosts.api.take().len(), 3);
    assert!(!format!("{:?}", hosts.assets.take()).contains("ACCOUNT"));
    let credits =
        ["Host", "Maps", "east survey", "middle survey", "west survey", "© Asset 1", "© Asset 2", "© Asset 3"];
    expect_credits(&service, scene, &credits).await;
}

#[tokio::test]
async fn ion_gives_models_and_vector_data_and_takes_a_token_in_a_header() {
    let (hosts, headers) = (Hosts::start().await, json!({"Authorization": "Bearer ACCOUNT"}));
    let objects = json!({
        "data": {"type": "geojson", "url": "ion://34", "headers": headers},
        "model": {"type": "model", "url": "ion://35", "headers": headers, "position": SITE},
    });
    let (service, scene) = (hosts.service(&[]), plain(json!({"camera": over_site(), "objects": objects})));
    service.render(scene.clone()).await.expect(200);
    expect_credits(&service, scene, &["Host", "Maps", "middle survey", "© Asset 34", "© Asset 35"]).await;
}

#[tokio::test]
async fn an_expired_ion_token_is_renewed_once() {
    let hosts = Hosts::start().await;
    let (service, url) = (hosts.service(&[]), "ion://3?access_token=ACCOUNT");
    assert_color(&service.picture(showing(url, FAR)).await, MIDDLE, BLACK);
    hosts.era.fetch_add(1, SeqCst);
    hosts.assets.take();
    assert_color(&service.picture(showing(url, NEAR)).await, MIDDLE, GREEN);
    assert_eq!(hosts.api.take().len(), 2);
    let fetched = Vec::from_iter(hosts.assets.take_lines().into_iter().filter(|line| line.starts_with("200")));
    assert_eq!(fetched, ["200 3/east.glb", "200 3/middle.glb", "200 3/west.glb"], "what was loaded is kept");

    for _ in 0..3 {
        let reply = service.render(showing("ion://33?access_token=ACCOUNT", NEAR)).await;
        reply.assert_problem(502, &["refused.glb", "401", "Invalid access token"]);
    }
    assert_eq!(hosts.api.take().len(), 2, "a renewal that did not help is not repeated");
}

#[tokio::test]
async fn an_expired_session_is_renewed_once_directly_or_through_ion() {
    let hosts = Hosts::start().await;
    let direct = hosts.google.url("v1/3dtiles/root.json?key=GOOGLE-KEY");
    for (url, more) in [(&*direct, &[][..]), ("ion://4", &["--ion-token", "ACCOUNT", "--disk-cache", "cache"])] {
        let service = hosts.service(more);
        assert_color(&service.picture(showing(url, FAR)).await, MIDDLE, BLACK);
        hosts.era.fetch_add(1, SeqCst);
        assert_color(&service.picture(showing(url, NEAR)).await, MIDDLE, GREEN);
        let requests = hosts.google.take();
        let count = |name| requests.iter().filter(|(asked, _)| asked.path.ends_with(name)).count();
        assert_eq!([count("root.json"), count("inner.json")], [2, 1]);
        assert!(requests.iter().all(|(asked, _)| asked.header("authorization").is_empty()));
    }
    let service = hosts.service(&["--ion-token", "ACCOUNT"]);
    expect_credits(&service, showing(&direct, FAR), &["Maps", "coarse survey"]).await;
    expect_credits(&service, showing("ion://4", FAR), &["Host", "Maps", "coarse survey", "© Asset 4"]).await;
}

#[tokio::test]
async fn a_refused_key_and_a_misplaced_asset_are_explained() {
    let hosts = Hosts::start().await;
    let service = hosts.service(&[]);
    let imagery =
        |id| json!({"globe": {"imagery": [{"type": "tms", "url": format!("ion://{id}?access_token=ACCOUNT")}]}});
    let google = hosts.google.url("v1/3dtiles/root.json?key=HIDDEN");
    for (scene, status, words) in [
        (showing("ion://3?access_token=HIDDEN", FAR), 502, "401 Unauthorized: Invalid access token"),
        (showing(&google, FAR), 502, "400 Bad Request: API key *** not valid. Please pass a valid API key."),
        (showing("ion://3", FAR), 422, "--ion-token"),
        (showing("ion://9?access_token=ACCOUNT", FAR), 422, "assets/9/endpoint: not found"),
        (showing("ion://..?access_token=ACCOUNT", FAR), 422, "the number of an asset"),
        (showing("ion://1?access_token=ACCOUNT", FAR), 422, "TERRAIN, so it must be terrain of type quantizedMesh"),
        (imagery(3), 422, "3DTILES, so it must be an object"),
        (imagery(5), 422, "GOOGLE_EARTH, which is not supported"),
    ] {
        let reply = service.render(scene).await;
        reply.assert_problem(status, &[words]);
        let said = reply.json().to_string() + &service.log();
        assert!(["HIDDEN", "ACCOUNT", "ASSET-", "GOOGLE-KEY"].iter().all(|key| !said.contains(key)), "{said}");
    }
}

#[tokio::test]
async fn a_remote_document_cannot_use_the_operators_ion_token() {
    let hosts = Hosts::start().await;
    let stranger = Scripted::start(|_| tileset(tile(Some("ion://3"), json!({}))).into_response()).await;
    hosts.service(&["--ion-token", "ACCOUNT"]).render(showing(&stranger.url("a.json"), NEAR)).await.expect(422);
    assert!(hosts.api.take().is_empty());
}

#[tokio::test]
async fn inspection_finds_the_type_of_an_ion_asset() {
    let hosts = Hosts::start().await;
    let service = hosts.service(&[]);
    for (id, kind) in [(1, "quantizedMesh"), (2, "tms"), (3, "tileset"), (4, "tileset")] {
        let source = json!({"url": format!("ion://{id}"), "headers": {"Authorization": "Bearer ACCOUNT"}});
        let found = service.post("v1/inspect", &json!({"source": source})).await.expect(200).json();
        assert!(found["source"] == merged(source, json!({"type": kind})) && found["faults"] == json!([]), "{found}");
    }
}
