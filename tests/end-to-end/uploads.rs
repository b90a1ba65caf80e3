//! Files that a client uploads to its session.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::fixtures::*;
use crate::support::mock::Mock;
use crate::support::packages::*;
use crate::support::service::{MIDDLE, Reply, Service, position, request, send, write};
use crate::support::socket::Client;
use crate::support::*;

const MIB: usize = 1 << 20;

fn showing(url: &str) -> Value {
    plain(json!({"camera": over_site(), "objects": tileset_at(url)}))
}

async fn upload_all(service: &Service, session: &str, files: &[(String, Vec<u8>)]) {
    for (path, bytes) in files {
        service.upload(session, path, &bytes[..]).await.expect(204);
    }
}

async fn delete(service: &Service, session: &str, path: &str) -> Reply {
    send(service.call(Method::DELETE, &format!("{session}/files/{path}"))).await
}

async fn paths(service: &Service, session: &str) -> Vec<String> {
    let files = service.get(&format!("{session}/files")).await.expect(200).json()["files"].as_array().unwrap().clone();
    files.iter().map(|file| file["path"].as_str().unwrap().into()).collect()
}

async fn frame(service: &Service, session: &str) -> Reply {
    service.get(&format!("{session}/frame")).await
}

/// A package of at least this size.
fn padded(color: [u8; 4], bytes: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let padding: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(bytes).collect();
    zip(&[vec![file("padding", padding)], site_in("", color)].concat(), STORED)
}

#[tokio::test]
async fn uploads_keep_their_names_and_refer_to_each_other() {
    let service = Service::start_with(&[]);
    let session = service.session(showing("upload://My 東京/Set %231.json")).await;
    let material =
        json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "extensions": {"KHR_materials_unlit": {}}});
    let textured = json!({"materials": [material], "textures": [{"source": 0}], "images": [{"uri": "../../Skin.png"}]});
    let (mut model, buffer) = gltf(&[square([0.0, 0.0, 10.0], 30.0)], textured);
    model["buffers"][0]["uri"] = "a%20b.bin".into();
    let files = [
        file("My 東京/Set %231.json", tileset(tile(Some("tiles/a.gltf"), json!({})))),
        file("My 東京/tiles/a.gltf", gzip(model.to_string().as_bytes())),
        file("My 東京/tiles/a b.bin", buffer),
        file("Skin.png", solid(GREEN)),
        file("skin.png", solid(RED)),
    ];
    upload_all(&service, &session, &files).await;
    assert_color(&service.still(&session).await, MIDDLE, GREEN);
    let listed = [0, 2, 1, 3, 4].map(|i| json!({"path": files[i].0.replace("%23", "#"), "size": files[i].1.len()}));
    assert_eq!(service.get(&format!("{session}/files")).await.json(), json!({"files": listed}));

    for (name, bytes) in [("a.3tz", zip(&site_in("", BLUE), DEFLATE)), ("a.3dtiles", sqlite(MEDIA, &site_in("", BLUE)))]
    {
        service.upload(&session, name, bytes).await.expect(204);
        service.patch(&session, json!({"objects": tileset_at(&format!("upload://{name}"))})).await;
        assert_color(&service.still(&session).await, MIDDLE, BLUE);
    }
}

#[tokio::test]
async fn terrain_and_imagery_can_be_uploaded() {
    let (service, files) = (Service::start(), [landscape(), vec![file("world.png", solid(RED))]].concat());
    service.write_all(&files);
    let session = service.session(landscape_at("upload://", over_site())).await;
    upload_all(&service, &session, &files).await;
    assert!(service.still(&session).await == service.picture(landscape_at("", over_site())).await);

    let imagery =
        |layer| merged(plain(json!({"globe": {"imagery": [layer]}})), json!({"objects": {"site": {"show": false}}}));
    service.patch(&session, imagery(json!({"type": "single", "url": "upload://world.png"}))).await;
    assert_color(&service.still(&session).await, MIDDLE, RED);
    service
        .patch(&session, imagery(json!({"type": "xyz", "url": "upload://map/{z}/{x}/{y}.png", "maximumLevel": 1})))
        .await;
    frame(&service, &session).await.assert_problem(422, &["upload://map/", "no such folder"]);
    // The site is in the north-east quarter, whose tile is absent at first.
    for (path, color) in [("map/0/0/0.png", GREEN), ("map/1/1/0.png", BLUE)] {
        service.upload(&session, path, solid(color)).await.expect(204);
        assert_color(&service.still(&session).await, MIDDLE, color);
    }
}

#[tokio::test]
async fn replacing_or_deleting_shows_in_the_next_frame_and_in_live_views() {
    let service = Service::start();
    let session = service.session(showing("upload://site.json")).await;
    let mut viewer = Client::join(&service, &service.view_only(&session).await, "").await;
    viewer.event(json!({"type": "tileFailed"})).await;
    upload_all(&service, &session, &site(RED)[..1]).await;
    for color in [Some(RED), Some(GREEN), None, Some(BLUE)] {
        match color {
            Some(color) => {
                upload_all(&service, &session, &site(color)[1..]).await;
                assert_color(&service.still(&session).await, MIDDLE, color);
            }
            None => {
                delete(&service, &session, "site.glb").await.expect(204);
                frame(&service, &session).await.assert_problem(422, &["upload://site.glb", "not found"]);
                delete(&service, &session, "site.glb").await.assert_problem(404, &["site.glb"]);
            }
        }
        let expected = color.unwrap_or(WHITE);
        viewer
            .until(|frame| frame.header["exact"] == true && frame.picture()[(MIDDLE[0], MIDDLE[1])].0 == expected)
            .await;
    }
    assert_eq!(service.get(&format!("{session}/scene")).await.header("etag"), "\"1\"");
}

#[tokio::test]
async fn only_their_own_session_sees_them() {
    let service = Service::start();
    let scene = merged(
        showing("upload://site.json"),
        json!({"globe": {"imagery": [{"type": "xyz", "url": "upload://{z}/{x}/{y}.png", "maximumLevel": 0}]}}),
    );
    let (one, other) = (service.session(scene.clone()).await, service.session(scene).await);
    for (session, [card, ground]) in [(&one, [RED, GREEN]), (&other, [BLUE, RED])] {
        frame(&service, session).await.assert_problem(422, &["upload://"]);
        upload_all(&service, session, &[site(card), vec![file("0/0/0.png", solid(ground))]].concat()).await;
        let picture = service.still(session).await;
        assert_color(&picture, MIDDLE, card);
        assert_color(&picture, [2, 2], ground);
    }
    assert_color(&service.still(&one).await, MIDDLE, RED);
    service.render(showing("upload://site.json")).await.assert_problem(422, &["objects.site.url", "only a session"]);

    let prying = [file("prying.json", tileset(tile(Some("upload://site.glb"), json!({}))))];
    let mock = Mock::start(&prying).await;
    service.write_all(&[prying.to_vec(), site(GREEN)].concat());
    service.upload(&one, "up.json", tileset(tile(Some("../site.glb"), json!({})))).await.expect(204);
    for (url, cause) in [
        (&*mock.url("prying.json"), "only a session"),
        ("prying.json", "only a session"),
        ("upload://up.json", "leads out"),
    ] {
        service.patch(&one, json!({"objects": tileset_at(url)})).await;
        frame(&service, &one).await.assert_problem(422, &[cause]);
    }
}

#[tokio::test]
async fn whoever_may_patch_may_upload_and_nobody_else() {
    let mut service = Service::start_with(&["--token", "mine,theirs"]);
    service.token = Some("mine".into());
    let (session, other) = (service.session(json!({})).await, service.session(json!({})).await);
    let view_only = service.view_only(&session).await;
    let ticket = async |members| {
        service.post(&format!("{session}/tickets"), &members).await.json()["ticket"].as_str().unwrap().to_owned()
    };
    let (full, looking) = (ticket(json!({})).await, ticket(json!({"viewOnly": true})).await);
    service.upload(&session, "kept", "x").await.expect(204);
    for (secret, path, status) in [
        ("mine", &view_only, 403),
        (&looking, &view_only, 403),
        (&looking, &session, 401),
        (&full, &other, 401),
        ("theirs", &session, 404),
    ] {
        service.token = Some(secret.into());
        service.upload(path, "new", "x").await.expect(status);
        service.get(&format!("{path}/files")).await.expect(status);
        delete(&service, path, "kept").await.expect(status);
    }
    service.token = Some(full);
    assert_eq!(paths(&service, &session).await, ["kept"]);
    service.upload(&session, "new", "x").await.expect(204);
    delete(&service, &session, "kept").await.expect(204);
    assert_eq!(paths(&service, &session).await, ["new"]);
}

#[tokio::test]
async fn what_passes_a_limit_or_has_a_bad_name_is_refused_and_changes_nothing() {
    let limits = "--max-upload-mb 3 --max-download-mb 2 --max-upload-files 3 --max-total-upload-mb 4 --max-body-mb 1";
    let service = Service::start_with(&limits.split(' ').collect::<Vec<_>>());
    let (session, other) = (service.session(json!({})).await, service.session(json!({})).await);
    for (length, setting) in [(3 * MIB + 1, "--max-upload-mb"), (2 * MIB + 1, "--max-download-mb")] {
        // The body is never sent: its length is enough.
        use tokio::io::{AsyncReadExt, AsyncWriteExt};
        let host = service.url["http://".len()..].trim_end_matches('/');
        let (mut socket, mut reply) = (tokio::net::TcpStream::connect(host).await.unwrap(), String::new());
        let head = format!("PUT /{session}/files/a HTTP/1.1\r\nHost: {host}\r\nContent-Length: {length}\r\n\r\n");
        socket.write_all(head.as_bytes()).await.unwrap();
        socket.read_to_string(&mut reply).await.unwrap();
        assert!(reply.starts_with("HTTP/1.1 413") && reply.contains(setting), "{reply}");
    }
    for (path, length) in [("a", 2 * MIB), ("b", MIB), ("a", 2 * MIB), ("c", 0)] {
        service.upload(&session, path, vec![b','; length]).await.expect(204);
    }
    service.upload(&session, "c", "x").await.assert_problem(413, &["--max-upload-mb"]);
    service.upload(&session, "d", "").await.assert_problem(422, &["--max-upload-files"]);
    service.upload(&other, "a", vec![0; MIB]).await.assert_problem(413, &["--max-total-upload-mb"]);
    delete(&service, &session, "b").await.expect(204);
    service.upload(&other, "a", vec![0; MIB]).await.expect(204);

    for path in ["x//y", "x/", "..%2Fx", "x%5Cy", "x%00", "%FF", &"x".repeat(1025)] {
        service.upload(&session, path, "x").await.assert_problem(422, &["path"]);
    }
    service.upload(&session, "what?.glb", "x").await.assert_problem(422, &["%3F"]);
    assert_eq!(
        service.get(&format!("{session}/files")).await.json()["files"],
        json!([{"path": "a", "size": 2 * MIB}, {"path": "c", "size": 0}])
    );
}

#[tokio::test]
async fn their_memory_is_claimed_once_and_freed_with_the_file_or_the_session() {
    let service = Service::start();
    let session = service.session(showing("upload://a.3tz")).await;
    let claimed_mib = async || service.metric("memory_claimed_bytes").await as usize / MIB;
    for ends_session in [false, true] {
        service.upload(&session, "a.3tz", padded(RED, 40 * MIB)).await.expect(204);
        assert_color(&service.still(&session).await, MIDDLE, RED);
        let held = claimed_mib().await;
        assert!((40..80).contains(&held), "{held}");
        let path = if ends_session { session.clone() } else { format!("{session}/files/a.3tz") };
        send(service.call(Method::DELETE, &path)).await.expect(204);
        eventually("it is freed", async || claimed_mib().await < 30).await;
    }
}

#[cfg(unix)]
mod with_a_store {
    use super::*;
    use crate::support::cluster::{Cluster, TOKEN};

    fn key(session: &str) -> String {
        session.replace("v1/sessions/", "farglobe:session:")
    }

    fn stored_bytes(cluster: &Cluster, session: &str) -> usize {
        cluster.command::<Vec<Vec<u8>>>(&["HVALS", &key(session)]).iter().map(Vec::len).sum()
    }

    #[tokio::test]
    async fn uploads_are_relayed_survive_their_owner_and_go_with_the_session() {
        let mut cluster = Cluster::start().await;
        let session = cluster.replicas[0].session(showing("upload://東京 1/a.3tz")).await;
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let proxied = client.put(format!("{}{session}/files/東京 1/a.3tz", cluster.url)).bearer_auth(TOKEN);
        // More than the proxy allows any other body.
        send(proxied.body(padded(RED, 33 * MIB))).await.expect(204);
        assert_color(&cluster.replicas[1].still(&session).await, MIDDLE, RED);
        let files = [file("東京 1/a.3tz", padded(GREEN, 2 * MIB)), file("empty", ""), file("gone", vec![1; MIB])];
        upload_all(&cluster.replicas[1], &session, &files).await;
        delete(&cluster.replicas[2], &session, "gone").await.expect(204);
        assert_eq!(stored_bytes(&cluster, &session) / MIB, 2);

        for _ in 0..2 {
            cluster.replace(cluster.owner().await).await;
            assert_color(&cluster.replicas[2].still(&session).await, MIDDLE, GREEN);
            assert_eq!(paths(&cluster.replicas[1], &session).await, ["empty", "東京 1/a.3tz"]);
        }
        for key in cluster.command::<Vec<String>>(&["KEYS", "*"]) {
            assert_ne!(cluster.command::<i64>(&["TTL", &key]), -1, "{key} would never expire");
        }
        cluster.caller()(Method::DELETE, &session, json!({})).await.expect(204);
        assert!(stored_bytes(&cluster, &session) < 100);
    }

    #[tokio::test]
    async fn a_store_that_is_down_refuses_them_and_one_that_lost_them_gets_them_back() {
        let mut cluster = Cluster::start().await;
        let session = cluster.replicas[0].session(showing("upload://a.3tz")).await;
        cluster.replicas[0].upload(&session, "a.3tz", padded(RED, MIB)).await.expect(204);
        cluster.kill_store();
        let owner = &cluster.replicas[0];
        owner.upload(&session, "a.3tz", padded(GREEN, 0)).await.assert_problem(503, &["--store"]);
        assert_color(&owner.still(&session).await, MIDDLE, RED);

        cluster.restart_store().await;
        let owner = &cluster.replicas[0];
        eventually("it is back", async || owner.post("v1/sessions", &request(json!({}))).await.status == 201).await;
        cluster.command::<u32>(&["DEL", &key(&session)]);
        owner.patch(&session, json!({"background": "blue"})).await;
        eventually("it is put back", async || cluster.command(&["HEXISTS", &key(&session), "file:a.3tz"])).await;
        cluster.replace(0).await;
        assert_color(&cluster.replicas[1].still(&session).await, MIDDLE, RED);
    }
}

mod in_the_viewer {
    use std::path::Path;

    use super::*;

    const MARKUP: &str = "<img src=x onerror=pwned=1> 50% #1";
    const MESSAGE: &str = "document.getElementById('upload-text').textContent";

    async fn open(service: &Service) -> (Browser, String, tempfile::TempDir) {
        let (mut browser, session) = (Browser::start().await, service.session(plain(json!({}))).await);
        browser.resize(1000, 600, 1.0).await;
        browser.show(&service.viewer(&session)).await;
        (browser, session, tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    async fn drop_on_page(browser: &mut Browser, path: &Path) {
        let data = json!({"items": [], "files": [path], "dragOperationsMask": 1});
        for kind in ["dragEnter", "dragOver", "drop"] {
            browser.call("Input.dispatchDragEvent", json!({"type": kind, "x": 600, "y": 300, "data": data})).await;
            if kind != "dragEnter" {
                browser.wait_for(&format!("document.getElementById('drop-hint').hidden === {}", kind == "drop")).await;
            }
        }
    }

    async fn until_shown(browser: &mut Browser, color: [u8; 4]) {
        // A moving frame may be smaller than the page.
        let middle = |canvas: image::RgbaImage| canvas[(canvas.width() / 2, canvas.height() / 2)].0;
        eventually("it fills the middle", async || middle(browser.canvas().await) == color).await;
        browser.wait_for("document.getElementById('upload').hidden").await;
    }

    #[tokio::test]
    async fn a_dropped_folder_and_a_chosen_package_are_uploaded_added_and_flown_to() {
        let service = Service::start_with(&[]);
        let (mut browser, session, folder) = open(&service).await;
        let card = |color| glb(&[square([0.0, 0.0, 0.5], 90.0)], unlit(color));
        write(folder.path(), &format!("{MARKUP}/tileset.json"), tileset(tile(Some("tiles/a.glb"), json!({}))));
        write(folder.path(), &format!("{MARKUP}/.DS_Store"), "x");
        // A browser lists a folder a hundred at a time.
        (0..120).for_each(|i| write(folder.path(), &format!("{MARKUP}/tiles/{i}.glb"), "x"));
        for color in [RED, GREEN] {
            write(folder.path(), &format!("{MARKUP}/tiles/a.glb"), card(color));
            drop_on_page(&mut browser, &folder.path().join(MARKUP)).await;
            until_shown(&mut browser, color).await;
        }
        let objects = async || service.get(&format!("{session}/scene")).await.json()["objects"].clone();
        let url = "upload://<img src=x onerror=pwned=1> 50%25 %231/tileset.json";
        assert_eq!(objects().await, json!({MARKUP: {"type": "tileset", "url": url}}));
        assert_eq!(paths(&service, &session).await.len(), 122);

        browser.click("[data-panel=add]").await;
        write(folder.path(), "Park.3tz", zip(&site_in("", BLUE), DEFLATE));
        let input =
            browser.call("Runtime.evaluate", json!({"expression": "document.getElementById('add-files')"})).await;
        let chosen = json!({"objectId": input["result"]["objectId"], "files": [folder.path().join("Park.3tz")]});
        browser.call("DOM.setFileInputFiles", chosen).await;
        eventually("it is flown to", async || service.camera(&session).await["fit"] == "Park").await;
        assert_eq!(objects().await["Park"], json!({"type": "tileset", "url": "upload://Park.3tz"}));
        assert!(count(&service.still(&session).await, BLUE) > 0);

        browser.click("#uploads button").await;
        eventually("the folder is deleted", async || paths(&service, &session).await == ["Park.3tz"]).await;
        assert_eq!(browser.run("[typeof pwned, document.images.length]").await, json!(["undefined", 0]));
        browser.close().await;
    }

    #[tokio::test]
    async fn a_dropped_model_stands_where_it_was_dropped_and_is_flown_to() {
        let service = Service::start_with(&[]);
        let (mut browser, session, folder) = open(&service).await;
        let ground = position(&browser.run("session.pick([600, 300])").await);
        let mut roof = asset::card([0, 0], 5, RED);
        roof.document["nodes"][0]["translation"] = json!([0, 0, 3]);
        write(folder.path(), "Old mill.glb", roof.model());
        drop_on_page(&mut browser, &folder.path().join("Old mill.glb")).await;
        until_shown(&mut browser, RED).await;
        let objects = service.get(&format!("{session}/scene")).await.json()["objects"].take();
        let model = &objects["Old mill"];
        assert!(model["type"] == "model" && model["url"] == "upload://Old mill.glb", "{objects}");
        assert!(earth::ecef(position(model)).distance(earth::ecef(ground)) < 0.01, "{model} is not at {ground:?}");
        browser.close().await;
    }

    #[tokio::test]
    async fn a_drop_that_fails_says_why_and_a_refused_one_leaves_nothing() {
        let service = Service::start_with(&["--max-upload-mb", "1"]);
        let (mut browser, session, folder) = open(&service).await;
        site_in("big/", RED).iter().for_each(|(path, bytes)| write(folder.path(), path, bytes));
        write(folder.path(), "big/tile.glb", vec![0; 20 * MIB]);
        drop_on_page(&mut browser, &folder.path().join("big")).await;
        browser.wait_for(&format!("/^big.tile.glb: .*--max-upload-mb/.test({MESSAGE})")).await;
        assert!(paths(&service, &session).await.is_empty());

        write(folder.path(), "cut.3tz", &zip(&site_in("", RED), STORED)[..99]);
        drop_on_page(&mut browser, &folder.path().join("cut.3tz")).await;
        browser.wait_for(&format!("/upload:..cut.3tz.*truncated/.test({MESSAGE})")).await;

        let refusal = "session.upload('../scene', new Blob(['{}'])).catch(({status}) => status)";
        assert_eq!(browser.run(refusal).await, 422);
        browser.close().await;
    }
}
