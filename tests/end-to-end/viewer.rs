//! The page at `/`, in real Chromium.

use serde_json::json;

use crate::support::browser::Browser;
use crate::support::fixtures::*;
use crate::support::service::Service;
use crate::support::*;

const MARKUP: &str = "<img src=x onerror='pwned=1'>";

async fn open(service: &Service, session: &str) -> Browser {
    let mut browser = Browser::start().await;
    browser.resize(1000, 600, 1.0).await;
    browser.show(&service.viewer(session)).await;
    browser
}

fn text_of(id: &str) -> String {
    format!("document.getElementById('{id}').textContent")
}

#[tokio::test]
async fn data_is_added_picked_hidden_and_removed_and_its_text_stays_text() {
    let service = Service::start();
    // A credit is HTML, so this one's text is the markup.
    let copyright = MARKUP.replace('<', "&lt;");
    let model = glb(&[square([0.0, 0.0, 10.0], 90.0)], merged(unlit(RED), json!({"asset": {"copyright": copyright}})));
    service.write("50% #1/site.b3dm", b3dm(&model, json!({"BATCH_LENGTH": 1}), json!({"名前": [MARKUP]})));
    service.write("50% #1/tileset.json", tileset(tile(Some("site.b3dm"), json!({}))));
    let session = service.session(plain(json!({}))).await;
    let mut browser = open(&service, &session).await;

    browser.click("[data-panel=add]").await;
    browser.click("#assets button").await;
    eventually("it flies there", async || service.camera(&session).await["fit"].is_string()).await;
    browser.wait_for(&format!("view.shadowRoot.textContent.includes({})", json!(MARKUP))).await;
    browser.click("#view").await;
    browser.wait_for(&format!("{}.endsWith({})", text_of("picked"), json!(format!("名前{MARKUP}")))).await;
    browser
        .wait_for(&format!("/^47.(400|399)\\d+° N, 8.(500|499)\\d+° E, 10 m$/.test({})", text_of("coordinates")))
        .await;

    let red = async || count(&service.still(&session).await, RED);
    assert!(red().await > 0);
    browser.click("[data-panel=layers]").await;
    browser.click("#objects input").await;
    eventually("it is hidden", async || red().await == 0).await;
    browser.wait_for("document.querySelector('#objects button').disabled").await;
    browser.click("#objects button:last-child").await;
    browser.wait_for("!document.querySelector('#objects li')").await;

    service.patch(&session, json!({"objects": {MARKUP: {"type": "tileset", "url": "absent.json"}}})).await;
    browser.click("#errors-tab").await;
    browser
        .wait_for(&format!("{}.startsWith({})", text_of("error-list"), json!(format!("objects.{MARKUP}.url"))))
        .await;
    assert_eq!(browser.run("[typeof pwned, document.images.length]").await, json!(["undefined", 0]));
    browser.close().await;
}

#[tokio::test]
async fn the_editor_marks_the_line_at_fault_and_applies_a_good_scene() {
    let service = Service::start();
    let session = service.session(json!({})).await;
    let mut browser = open(&service, &session).await;
    browser.click("[data-panel=scene]").await;
    browser.wait_for("document.getElementById('editor').value === '{}'").await;
    let layers = |second| {
        format!(
            "{{\n\"globe\": {{\"imagery\": [\n{{\"type\": \"builtin\", \"alpha\": 1}},\n{{\"type\": \"builtin\",\n\"alpha\": {second}}}]}}}}"
        )
    };
    for (text, error) in
        [(layers("7"), "Line 5: globe.imagery[1].alpha"), ("{\n\"mode\" 1}".into(), "Line 2: "), (layers("0.5"), "")]
    {
        browser.run("document.getElementById('editor').select(); document.getElementById('editor').focus()").await;
        browser.call("Input.insertText", json!({"text": text})).await;
        browser.click("#apply").await;
        browser.wait_for(&format!("{}.startsWith({})", text_of("editor-error"), json!(error))).await;
    }
    eventually("it is applied", async || {
        service.get(&format!("{session}/scene")).await.json()["globe"]["imagery"][1]["alpha"] == 0.5
    })
    .await;
    browser.close().await;
}

#[tokio::test]
async fn the_buttons_navigate_and_the_statistics_fill_in() {
    let service = Service::start();
    let session =
        service.session(plain(json!({"camera": {"target": SITE, "range": 5000, "heading": 80, "pitch": -40}}))).await;
    let mut browser = open(&service, &session).await;
    browser.click("[data-panel=statistics]").await;
    let stays_in_the_middle = async || service.under(&session, [500, 300]).await.distance(earth::ecef(SITE)) < 40.0;
    browser.click("#compass").await;
    eventually("it faces north", async || service.camera(&session).await["heading"] == 0).await;
    assert!(stays_in_the_middle().await);
    browser.click("#zoom-in").await;
    browser.wait_for("session.frame.exact && session.frame.camera.position[2] < 1700").await;
    browser.wait_for(&format!("/Frame rate\\d+ a second.*Mbit.*Drawing[\\d.]+ ms/.test({})", text_of("figures"))).await;
    browser.click("[data-mode='2d']").await;
    browser.wait_for("document.querySelector('[data-mode=\"2d\"]').ariaPressed === 'true'").await;
    assert!(stays_in_the_middle().await);
    browser.click("#mercator").await;
    browser.wait_for("document.querySelector('#mercator').ariaPressed === 'true'").await;
    assert_eq!(service.get(&format!("{session}/scene")).await.json()["projection"], "webMercator");
    assert!(stays_in_the_middle().await);
    assert_eq!(browser.run("session.morphTo('columbus', {duration: 0.1})").await, true);
    browser.click("#home").await;
    eventually("it is home", async || service.camera(&session).await == json!({})).await;

    browser.call("Page.navigate", json!({"url": service.viewer("nobody")})).await;
    browser
        .wait_for("Boolean(document.querySelector('farglobe-view')?.shadowRoot.textContent.includes('no session'))")
        .await;
    browser.close().await;
}

#[cfg(unix)]
#[tokio::test]
async fn the_saved_picture_and_the_curl_command_give_the_view() {
    let service = Service::start();
    let hidden = json!({"type": "tileset", "url": "x", "show": false});
    let session = service.session(plain(json!({"objects": {"it's $(touch pwned)": hidden}}))).await;
    let (mut browser, folder) =
        (open(&service, &session).await, tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    browser.call("Browser.setDownloadBehavior", json!({"behavior": "allow", "downloadPath": folder.path()})).await;
    browser.click("[data-panel=share]").await;
    browser.click("#save").await;
    let (file, still) = (folder.path().join("farglobe.png"), service.still(&session).await);
    let is_saved = || image::open(&file).is_ok_and(|picture| picture.into_rgba8() == still);
    eventually("it is saved", async || is_saved()).await;

    std::fs::remove_file(&file).unwrap();
    let field = async |browser: &mut Browser, id| {
        browser.run(&format!("document.getElementById('{id}').value")).await.as_str().unwrap().to_owned()
    };
    let command = field(&mut browser, "curl").await;
    std::process::Command::new("sh").args(["-c", &command]).env("no_proxy", "*").current_dir(&folder).output().unwrap();
    assert!(is_saved() && !folder.path().join("pwned").exists(), "{command}");
    assert_eq!(field(&mut browser, "view-link").await, service.viewer(&service.view_only(&session).await));
    browser.close().await;
}

#[tokio::test]
async fn the_assets_are_listed_as_scene_members() {
    let service = Service::start();
    for path in [
        "city/tileset.json",
        "city/inner/tileset.json",
        "dem/layer.json",
        "map/3/1/2.jpg",
        "map/5/0/0.jpg",
        "world.png",
        "notes.txt",
        ".hidden/a.png",
    ] {
        service.write(path, "x");
    }
    let sources = json!([
        {"type": "single", "url": "world.png"},
        {"type": "tileset", "url": "city/tileset.json"},
        {"type": "quantizedMesh", "url": "dem/layer.json"},
        {"type": "xyz", "url": "map/{z}/{x}/{y}.jpg", "minimumLevel": 3, "maximumLevel": 5, "rectangle": [-135.0, 40.97989807, -90.0, 66.513260443]},
    ]);
    assert_eq!(service.get("v1/assets").await.json(), json!({"sources": sources, "named": [], "complete": true}));
    assert_eq!(Service::start_with(&[]).get("v1/assets").await.json()["sources"], json!([]));
}

#[tokio::test]
async fn every_control_of_the_look_makes_a_change_that_the_service_takes() {
    let service = Service::start();
    service.write_all(&site(RED));
    let session = service.session(plain(json!({"camera": over_site(), "objects": tileset_at("site.json")}))).await;
    let mut browser = open(&service, &session).await;
    browser.click("[data-panel=rendering]").await;
    let controls = "document.querySelectorAll('#rendering :is(input, select)')";
    browser.wait_for(&format!("{controls}.length === 45")).await;
    let scene = async || service.get(&format!("{session}/scene")).await.json();
    for index in 0..45 {
        let before = scene().await;
        let change = "if (it.options) it.selectedIndex = (it.selectedIndex + 1) % it.length; \
            else if (it.type === 'checkbox') it.checked = !it.checked; else it.value = 1; it.onchange()";
        browser.wait_for(&format!("(it => {{ window.used = it; {change}; return true }})({controls}[{index}])")).await;
        eventually(&format!("control {index} acts"), async || scene().await != before).await;
        browser.wait_for("!used.isConnected").await;
    }
    let scene = scene().await;
    assert_eq!(scene["postProcessing"][10]["selected"][0]["object"], "site");
    assert!(scene["postProcessing"][3]["focalDistance"].as_f64().unwrap() > 10.0 && scene["shadows"]["soft"] == true);
    assert_eq!(service.still(&session).await.dimensions(), (1000, 600));
}
