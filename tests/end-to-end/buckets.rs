//! S3 buckets: a real SeaweedFS on loopback for the signatures, and a mock for what gets signed.

use std::process::{Command, Stdio};

use axum::response::IntoResponse;
use serde_json::{Value, json};
use tempfile::TempPath;

use crate::support::fixtures::*;
use crate::support::packages::zip;
use crate::support::programs::{Running, free_port};
use crate::support::scripted::Scripted;
use crate::support::service::{MIDDLE, Service, farglobe, send, write};
use crate::support::*;

/// Real secrets hold these signs.
const SECRET: &str = "HIDDEN/se+cret";

fn showing(url: &str) -> Value {
    plain(json!({"camera": over_site(), "objects": tileset_at(url)}))
}

/// With no variables of AWS's but these.
fn serve(buckets: &[String], variables: &[(&str, &str)]) -> Service {
    let mut command = farglobe();
    for name in ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "REGION", "DEFAULT_REGION"] {
        command.env_remove(format!("AWS_{name}"));
    }
    command.args(["serve", "--listen", "127.0.0.1:0", "--allow-host", "none", "--assets", "assets"]);
    Service::run(command.args(["--bucket", &buckets.join(" ")]).envs(variables.iter().copied()))
}

#[tokio::test]
#[ignore = "needs SeaweedFS: make test-s3"]
async fn seaweedfs_serves_a_scene_from_a_private_bucket() {
    let (folder, [filer, s3]) = (tempfile::tempdir().unwrap(), [free_port(), free_port()]);
    let reader = json!({"name": "reader", "credentials": [{"accessKey": "READER", "secretKey": SECRET}], "actions": ["Read", "List"]});
    write(folder.path(), "s3.json", json!({"identities": [reader]}).to_string());
    let settings = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=16 \
                    -volume.minFreeSpace=0 -filer -filer.localSocket=filer.sock -s3 -s3.localSocket=s3.sock \
                    -s3.config=s3.json -s3.port.iceberg=0";
    let parts = [("master", free_port()), ("volume", free_port()), ("filer", filer), ("s3", s3)]
        .map(|(part, port)| (part, port, free_port()));
    let ports = parts.map(|(part, port, grpc)| [format!("-{part}.port={port}"), format!("-{part}.port.grpc={grpc}")]);
    // It has no setting for where these go.
    let _sockets =
        parts.map(|(part, _, grpc)| TempPath::try_from_path(format!("/tmp/seaweedfs-{part}-grpc-{grpc}.sock")));
    let mut weed = Command::new("weed");
    weed.args(settings.split_whitespace()).args(ports.concat()).current_dir(&folder).stderr(Stdio::null());
    let _weed = Running(weed.stdout(Stdio::null()).spawn().expect("install SeaweedFS"));

    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let odd = "東 a+b (1)=$.glb";
    let mut files = landscape();
    files.extend([
        file("odd.json", tileset(tile(Some(&format!("{odd}?v=1")), json!({})))),
        file(odd, site(RED).remove(1).1),
    ]);
    files.push(file("site.3tz", zip(&[file("tileset.json", site(BLUE).remove(0).1), site(BLUE).remove(1)], 0)));
    for (path, bytes) in &files {
        let put = || client.put(format!("http://127.0.0.1:{filer}/buckets/maps/set/{path}")).body(bytes.clone()).send();
        eventually("it is stored", async || put().await.is_ok_and(|reply| reply.status().is_success())).await;
    }
    let unsigned = || client.get(format!("http://127.0.0.1:{s3}/maps/set/site.json"));
    eventually("S3 is up", async || unsigned().send().await.is_ok()).await;
    send(unsigned()).await.expect(403);

    let buckets = [
        format!("maps=http://READER:{SECRET}@127.0.0.1:{s3}/maps/set?region=eu-central-1"),
        format!("by.variables=http://127.0.0.1:{s3}/maps"),
        format!("wrong=http://READER:HIDDEN-guess@127.0.0.1:{s3}/maps"),
    ];
    let service = serve(&buckets, &[("AWS_ACCESS_KEY_ID", "READER"), ("AWS_SECRET_ACCESS_KEY", SECRET)]);
    service.write_all(&files);
    let from_disk = service.picture(landscape_at("", over_site())).await;
    for base in ["s3://maps/", "s3://by.variables/set/"] {
        assert!(service.picture(landscape_at(base, over_site())).await == from_disk, "{base}");
    }
    assert_color(&service.picture(showing("s3://maps/odd.json")).await, MIDDLE, RED);
    assert_color(&service.picture(showing("s3://maps/site.3tz")).await, MIDDLE, BLUE);
    service.render(showing("s3://maps/absent.json")).await.assert_problem(422, &["s3://maps/absent.json: not found"]);
    let reply = service.render(showing("s3://wrong/set/site.json")).await;
    reply.assert_problem(502, &["s3://wrong/set/site.json", "403", "signature"]);
    assert!(!(reply.json().to_string() + &service.log()).contains("HIDDEN"));
}

#[tokio::test]
async fn only_objects_in_the_buckets_folder_are_signed() {
    let server = Scripted::start(|asked| match asked.path.strip_prefix("maps/set/") {
        Some("outside.json") => tileset(tile(Some("../other/site.glb"), json!({}))).into_response(),
        Some("sly.json") => tileset(tile(Some("..%2fother/site.glb"), json!({}))).into_response(),
        _ => asked.among(&site(RED), "maps/set/"),
    })
    .await;
    let variables = [("AWS_ACCESS_KEY_ID", "ID"), ("AWS_SECRET_ACCESS_KEY", SECRET), ("AWS_SESSION_TOKEN", "TOKEN")];
    let service = serve(&[format!("maps={}?region=ap-south-1", server.url("maps/set"))], &variables);
    assert_color(&service.picture(showing("s3://maps/site.json?acl")).await, MIDDLE, RED);
    for (asked, _) in server.take() {
        assert!(asked.parameter("X-Amz-Credential").ends_with("%2Fap-south-1%2Fs3%2Faws4_request"), "{asked:?}");
        assert!(asked.parameter("X-Amz-Security-Token") == "TOKEN" && !asked.query.contains("acl"), "{asked:?}");
    }
    for url in ["s3://maps/outside.json", "s3://maps/sly.json", "s3://maps/", "s3://maps/..%2fother/a", "s3://absent/a"]
    {
        service.render(showing(url)).await.expect(422);
    }
    let signed = server.take().into_iter().filter(|(asked, _)| !asked.query.is_empty()).map(|(asked, _)| asked.path);
    assert_eq!(Vec::from_iter(signed), ["maps/set/outside.json", "maps/set/sly.json"]);
}
