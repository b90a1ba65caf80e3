//! Tokens, tickets and signed URLs.

use base64::Engine;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::service::{Service, request, send};
use crate::support::socket::{Client, address};
use crate::support::*;

fn with_tokens() -> Service {
    let mut service = Service::start_with(&["--token", "first", "--token", "second"]);
    service.token = Some("first".into());
    service
}

/// As the manual describes it.
fn signature(token: &str, kind: &str, expires: u64, subject: &str) -> String {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(token.as_bytes())
        .unwrap()
        .chain_update(format!("{kind}\n{expires}\n{subject}"));
    base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(mac.finalize().into_bytes())
}

#[tokio::test]
async fn off_loopback_it_makes_a_token_unless_told_to_be_open() {
    let mut service = Service::start_with(&["--listen", "0.0.0.0:0"]);
    service.render(plain(json!({}))).await.expect(200);
    let token = service.token.take().unwrap();
    assert!(token.len() >= 32 && !service.log().contains(&token));
    let document = service.get("openapi.json").await.json();
    for (path, operations) in document["paths"].as_object().unwrap() {
        for method in operations.as_object().unwrap().keys().filter(|name| *name != "parameters") {
            let reply = service.send(method.to_uppercase().parse().unwrap(), &path[1..], &json!({})).await;
            let expected = if path.starts_with("/v1/") { (401, "Bearer") } else { (200, "") };
            assert_eq!((reply.status, reply.header("www-authenticate")), expected, "{method} {path}");
        }
    }

    let open = Service::start_with(&["--listen", "0.0.0.0:0", "--open"]);
    assert!(open.token.is_none());
    send(open.call(Method::GET, "v1/assets").header("host", "maps.example")).await.expect(200);
    send(open.call(Method::GET, "v1/assets").header("origin", "https://site.example"))
        .await
        .assert_problem(403, &["Origin"]);
    open.get("v1/assets?ticket=x").await.assert_problem(422, &["ticket", "--token"]);
}

#[tokio::test]
async fn one_token_sees_nothing_of_anothers_sessions() {
    let mut service = with_tokens();
    let session = service.session(json!({})).await;
    let link = service.view_only(&session).await;
    service.token = Some("second".into());
    for path in [&session, &link] {
        for (method, rest) in [
            (Method::GET, ""),
            (Method::GET, "/frame"),
            (Method::PATCH, "/scene"),
            (Method::POST, "/tickets"),
            (Method::GET, "/stream.mjpeg"),
            (Method::DELETE, ""),
        ] {
            service.send(method, &format!("{path}{rest}"), &json!({})).await.assert_problem(404, &["no session"]);
        }
    }
    let id = session.rsplit('/').next().unwrap();
    service.token = Some(format!("9999999999.{}", signature("second", "session", 9_999_999_999, id)));
    service.get(&session).await.assert_problem(404, &["no session"]);
    for wrong in ["firs", "first2", "FIRST", ""] {
        service.token = Some(wrong.into());
        service.get(&session).await.assert_problem(401, &["Authorization"]);
    }
}

#[tokio::test]
async fn a_ticket_opens_one_session_for_a_while() {
    let mut service = with_tokens();
    let [session, other] = [service.session(plain(json!({}))).await, service.session(json!({})).await];
    let ask = async |service: &Service, body: Value| {
        service.post(&format!("{session}/tickets"), &body).await.expect(200).json()
    };
    let (control, watch) = (ask(&service, json!({})).await, ask(&service, json!({"viewOnly": true})).await);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let link = format!("v1/sessions/{}", text(&watch["id"]));

    service.token = Some(text(&control["ticket"]));
    service.patch(&session, json!({"mode": "2d"})).await;
    assert_eq!(
        ask(&service, json!({"lifetime": 99_999})).await["expires"],
        control["expires"],
        "it cannot prolong itself"
    );
    for (method, path) in [
        (Method::GET, &*other),
        (Method::POST, "v1/render"),
        (Method::POST, "v1/sessions"),
        (Method::POST, "v1/sign"),
        (Method::GET, "v1/assets"),
    ] {
        service.send(method, path, &request(json!({}))).await.assert_problem(401, &[]);
    }

    service.token = None;
    let query = format!("ticket={}", text(&watch["ticket"]));
    service.get(&format!("{link}/frame?format=jpeg&{query}")).await.expect(200);
    service.get(&format!("{link}/scene?{query}")).await.assert_problem(403, &["view-only"]);
    service.get(&format!("{session}/scene?{query}")).await.assert_problem(401, &[]);
    assert_eq!(service.post(&format!("{link}/tickets?{query}"), &json!({})).await.json()["id"], watch["id"]);
    Client::join(&service, &link, &query).await.settled().await;
    assert!(tokio_tungstenite::connect_async(address(&service, &link, "")).await.is_err());

    let old = signature("first", "session", 1000, &text(&control["id"]));
    service.get(&format!("{session}?ticket=1000.{old}")).await.assert_problem(401, &["expired"]);
    service.get(&format!("{session}?ticket=9999999999.{old}")).await.assert_problem(401, &["Authorization"]);
    assert!(
        ![&control["ticket"], &control["id"], &watch["id"]].iter().any(|secret| service.log().contains(&text(secret)))
    );
}

#[tokio::test]
async fn a_signed_url_gives_one_picture_until_it_expires() {
    let mut service = with_tokens();
    let body = request(plain(json!({"globe": {"baseColor": "#ff0000"}})));
    let url = service.post("v1/sign", &json!({"request": body})).await.json()["url"].as_str().unwrap().to_owned();
    service.post("v1/sign", &json!({"request": {"widht": 1}})).await.assert_problem(422, &["widht"]);
    service.token = None;
    assert_eq!(service.get(&url).await.picture()[(80, 60)].0, RED);
    service.get(&url.replace("161", "162")).await.assert_problem(401, &[]);
    service.get(&format!("{url}&request={{}}")).await.assert_problem(422, &["twice"]);
    service.post(&url, &body).await.assert_problem(401, &[]);

    let by_hand = |expires| {
        format!(
            "{}&expires={expires}&signature={}",
            url.split('&').next().unwrap(),
            signature("second", "render", expires, &body.to_string())
        )
    };
    service.get(&by_hand(9_999_999_999)).await.expect(200);
    service.get(&by_hand(1000)).await.assert_problem(401, &["expired"]);
}

#[tokio::test]
async fn only_listed_origins_get_cors() {
    let service = Service::start_with(&["--token", "first", "--allow-origin", "https://a.example,https://b.example"]);
    let preflight = |origin| {
        let call = service.call(Method::OPTIONS, "v1/render").header("origin", origin);
        send(
            call.header("access-control-request-method", "POST")
                .header("access-control-request-headers", "authorization"),
        )
    };
    let reply = preflight("https://b.example").await;
    assert_eq!(
        [reply.header("access-control-allow-origin"), reply.header("access-control-allow-headers")],
        ["https://b.example", "authorization"]
    );
    assert_eq!(preflight("https://b.example.evil.example").await.expect(403).header("access-control-allow-origin"), "");
}

#[tokio::test]
async fn the_viewer_asks_for_the_token_and_shares_by_ticket() {
    let (service, mut browser, mut guest) = (with_tokens(), Browser::start().await, Browser::start().await);
    browser.resize(900, 500, 1.0).await;
    browser.call("Page.navigate", json!({"url": service.url})).await;
    browser.click("#token").await;
    browser.call("Input.insertText", json!({"text": "first"})).await;
    browser.click("#sign-in button").await;
    browser.wait_for("Boolean(document.querySelector('farglobe-view')?.session?.frame)").await;

    browser.call("Page.navigate", json!({"url": "about:blank"})).await;
    browser.show(&format!("{}#token=second", service.url)).await;
    browser.click("[data-panel=share]").await;
    browser.wait_for("Boolean(document.getElementById('curl'))").await;
    let shown = browser
        .run("[location.href, ...[...document.querySelectorAll('#links input')].map((field) => field.value)]")
        .await;
    assert!(!shown.to_string().contains("second"), "{shown}");
    guest.show(shown[1].as_str().unwrap()).await;
    browser.run("session.update({mode: '2d'})").await;
    guest.wait_for("session.viewOnly && session.frame.revision === 2").await;
    browser.close().await;
    guest.close().await;
}
