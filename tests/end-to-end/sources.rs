//! Which sources an exposed service reaches, and how it treats those that struggle. Only the test's own mocks are
//! ever named; other addresses are classified in `farglobe-fetch`, with no connection.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::mock::{Answer, Mock};
use crate::support::service::{MIDDLE, Service};
use crate::support::*;

fn showing(url: &str) -> Value {
    plain(json!({"camera": over_site(), "objects": tileset_at(url)}))
}

async fn private_mock(folder: &str) -> Mock {
    let mock = Mock::start(&[]).await;
    landscape().into_iter().for_each(|(path, bytes)| mock.set(&format!("{folder}{path}"), Answer::Private(bytes)));
    mock
}

#[tokio::test]
async fn off_loopback_private_hosts_are_reached_only_by_name_however_they_are_led_to() {
    let (allowed, hidden) = (Mock::start(&site(RED)).await, Mock::start(&site(GREEN)).await);
    let service = Service::start_with(&["--listen", "0.0.0.0:0", "--allow-host", allowed.host()]);
    assert_color(&service.picture(showing(&allowed.url("site.json"))).await, MIDDLE, RED);
    for url in [
        hidden.url("site.json"),
        hidden.url("site.json").replace("127.0.0.1", "localhost"),
        hidden.url("site.json").replace("127.0.0.1", "[::ffff:127.0.0.1]"),
    ] {
        allowed.set("moved.json", Answer::Redirect(url.clone()));
        let child = format!("child{}.json", url.len());
        allowed.set(&child, Answer::Bytes(tileset(tile(Some(&url), json!({})))));
        for way in [url, allowed.url("moved.json"), allowed.url(&child)] {
            service.render(showing(&way)).await.assert_problem(422, &["--allow-host"]);
        }
    }
    assert!(hidden.requests().is_empty());

    let by_name = Service::start_with(&["--listen", "0.0.0.0:0", "--allow-host", "localhost"]);
    by_name.render(showing(&hidden.url("site.json").replace("127.0.0.1", "localhost"))).await.expect(200);
    by_name.render(showing(&hidden.url("site.json"))).await.assert_problem(422, &["--allow-host"]);
}

#[tokio::test]
async fn a_named_source_keeps_its_keys_to_itself() {
    let mock = private_mock("SECRET/set/").await;
    let sources = format!(
        "--source=set={} city={}",
        mock.url("SECRET/set/?key=SECRET"),
        mock.url("SECRET/set/site.json?key=SECRET")
    );
    let service = Service::start_with(&["--listen", "0.0.0.0:0", &sources, "--log", "farglobe=debug"]);
    let from_disk = Service::start();
    from_disk.write_all(&landscape());
    assert!(
        service.picture(landscape_at("source://set/", over_site())).await
            == from_disk.picture(landscape_at("", over_site())).await
    );
    assert_color(&service.picture(showing("source://city")).await, MIDDLE, GREEN);
    assert_eq!(service.get("v1/assets").await.json()["named"], json!(["set", "city"]));

    mock.set("SECRET/set/broken.json", Answer::Bytes(tileset(tile(Some("/SECRET/set/fails.glb"), json!({})))));
    mock.set("SECRET/set/fails.glb", Answer::Status(403));
    mock.set("thief.json", Answer::Bytes(tileset(tile(Some("source://set/0.glb"), json!({})))));
    let seen = mock.requests().len();
    for (url, status, words) in [
        ("source://set/broken.json", 502, "source://set/fails.glb"),
        ("source://set/..%2f..%2fthief.json", 422, "leads out"),
        ("source://nobody", 422, "--source"),
        (&mock.url("thief.json"), 422, "--allow-host"),
    ] {
        let reply = service.render(showing(url)).await;
        reply.assert_problem(status, &[words]);
        assert!(!reply.json().to_string().contains("SECRET"), "{}", reply.json());
    }
    assert_eq!(mock.requests().len(), seen + 2);
    eventually("it is logged", async || service.log().contains("fails.glb")).await;
    assert!(!service.log().contains("SECRET"));
}

#[tokio::test]
async fn tiles_fetched_with_one_callers_key_do_not_serve_another() {
    let (mock, mut service) = (private_mock("").await, Service::start_with(&["--token", "first,second"]));
    service.token = Some("first".into());
    service.render(showing(&mock.url("site.json?key=SECRET"))).await.expect(200);
    service.token = Some("second".into());
    let own = json!({"asset": {"version": "1.0"}, "root": tile(Some(&mock.url("0.glb")), json!({"transform": earth::frame(SITE).to_cols_array()}))});
    for url in [mock.url("site.json"), mock.url("site.json?key=guess"), format!("data:,{own}")] {
        service.render(showing(&url)).await.assert_problem(502, &["403"]);
    }
}

#[tokio::test]
async fn a_source_that_stumbles_is_tried_again_and_no_sooner_than_it_asks() {
    let (service, mock) = (Service::start(), Mock::start(&site(RED)).await);
    let then = |first, later| Answer::Then(Box::new([first, later]));
    let whole = Answer::Bytes(site(RED).remove(1).1);
    mock.set("site.glb", then(Answer::Status(503), then(Answer::Busy("2".into()), then(Answer::Status(500), whole))));
    let began = std::time::Instant::now();
    assert_color(&service.picture(showing(&mock.url("site.json"))).await, MIDDLE, RED);
    assert!(began.elapsed().as_secs() >= 2 && mock.requests().len() == 5);

    mock.set("spent.json", Answer::Busy("Fri, 31 Dec 2100 23:59:59 GMT".into()));
    for url in ["spent.json?key=a", "site.json?key=a"] {
        service.render(showing(&mock.url(url))).await.assert_problem(502, &["without requests"]);
    }
    assert_eq!(mock.requests().len(), 6);
    service.render(showing(&mock.url("site.json?key=b"))).await.expect(200);
}

#[tokio::test]
async fn a_host_gets_only_so_many_requests_at_once() {
    let (service, mock) = (Service::start_with(&["--max-host-requests", "3"]), Mock::start(&[]).await);
    mock.set("site.json", Answer::Never);
    let renders = join_all((0..9).map(|i| service.render(showing(&mock.url(&format!("site.json?{i}"))))));
    let check = async {
        eventually("all are waiting", async || service.metric("queue_length").await >= 9.0 && mock.hanging() == 3)
            .await;
        tokio::time::sleep(std::time::Duration::from_millis(300)).await;
    };
    tokio::select! {
        _ = renders => panic!("the source answered"),
        () = check => assert_eq!(mock.requests().len(), 3),
    }
    eventually("callers who hang up cost nothing", async || {
        mock.hanging() == 0 && service.metric("queue_length").await == 0.0
    })
    .await;
}
