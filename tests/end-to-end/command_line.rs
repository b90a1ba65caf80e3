//! `farglobe render`, and starting up.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::json;

use crate::support::fixtures::*;
use crate::support::service::{Service, farglobe, request, write};
use crate::support::*;

fn run(folder: &Path, arguments: &str) -> Output {
    farglobe().args(arguments.split(' ')).current_dir(folder).output().unwrap()
}

#[track_caller]
fn assert_fails(output: &Output, words: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains(words), "{message}");
}

#[tokio::test]
async fn render_writes_what_the_service_returns() {
    let service = Service::start();
    let (folder, body) =
        (service.folder.path(), request(json!({"camera": over_site(), "objects": tileset_at("site.json")})));
    service.write_all(&site(RED));
    service.write("beside.json", body.to_string());
    let utf16: Vec<u8> =
        format!("\u{feff}{body:#}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    write(folder, "apart.json", utf16);
    for (arguments, name, format) in [
        ("assets/beside.json", "a.png", "png"),
        ("apart.json --assets assets", "b.JPG", "jpeg"),
        ("assets/beside.json", "c.webp", "webp"),
    ] {
        let output = run(folder, &format!("render {arguments} -o {name}"));
        assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
        assert!(!output.stderr.contains(&0x1b), "no progress bar without a terminal");
        let served = service.post("v1/render", &merged(body.clone(), json!({"format": format}))).await;
        assert!(std::fs::read(folder.join(name)).unwrap() == served.body, "{format}");
    }
}

#[test]
fn a_failed_render_leaves_the_old_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let body = request(json!({"objects": tileset_at("absent.json")}));
    for (name, text) in
        [("out.png", "old".into()), ("r.json", body.to_string()), ("typo.json", r#"{"widht": 1}"#.into())]
    {
        write(folder.path(), name, text);
    }
    assert_fails(&run(folder.path(), "render r.json -o out.png"), "objects.site.url: absent.json");
    assert_fails(&run(folder.path(), "render typo.json -o out.png"), "typo.json: widht");
    assert_fails(&run(folder.path(), "render none.json -o out.png"), "none.json");
    assert_fails(&run(folder.path(), "render r.json -o out.gif"), ".png, .jpg or .webp");
    assert_fails(&run(folder.path(), "render r.json -o no/out.png"), "cannot write");
    assert_fails(&run(folder.path(), "render r.json -o out.png --assets nowhere"), "nowhere");
    assert_eq!(std::fs::read(folder.path().join("out.png")).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);

    write(folder.path(), "r.json", merged(body, json!({"onError": "partial"})).to_string());
    let output = run(folder.path(), "render r.json -o out.png");
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("partial: objects.site.url"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_a_progress_bar() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "r.json", request(json!({})).to_string());
    let command = format!("stty cols 80 rows 24; '{}' render r.json -o out.png", env!("CARGO_BIN_EXE_farglobe"));
    let output = Command::new("script")
        .args(["-qec", &command, "/dev/null"])
        .env("TERM", "xterm")
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains(" tiles, "), "{output:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_adapter_the_error_says_what_to_install() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "r.json", request(json!({})).to_string());
    for arguments in ["serve --listen 127.0.0.1:0", "render r.json -o out.png"] {
        let no_drivers = [("VK_ICD_FILENAMES", "/dev/null"), ("VK_DRIVER_FILES", "/dev/null")];
        assert_fails(
            &farglobe().args(arguments.split(' ')).envs(no_drivers).current_dir(&folder).output().unwrap(),
            "mesa-vulkan-drivers",
        );
    }
}

#[tokio::test]
async fn a_setting_comes_from_its_flag_then_its_variable_then_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let settings = "listen = '127.0.0.1:0'\nmax-pixels = 100\nmax_objects = 1\nmax-sessions = 0\ntoken = ['one', 'two']\nopen = false\nassets = 'data'";
    write(folder.path(), "f.toml", format!("\u{feff}{}", settings.replace('\n', "\r\n")));
    write(folder.path(), "data/a.png", solid(RED));
    let variables = [("FARGLOBE_MAX_PIXELS", "200"), ("FARGLOBE_MAX_OBJECTS", "2"), ("FARGLOBE_REQUIRE_GPU", "0")];
    let mut service = Service::run(
        farglobe()
            .args(["serve", "--max-pixels", "300"])
            .envs(variables)
            .env("FARGLOBE_CONFIG", folder.path().join("f.toml")),
    );
    service.render(json!({})).await.assert_problem(401, &[]);
    service.token = Some("two".into());
    service.render(json!({})).await.assert_problem(422, &["300 pixels"]);
    let three = ["a", "b", "c"]
        .map(|id| (id, json!({"type": "tileset", "url": id})))
        .into_iter()
        .collect::<serde_json::Value>();
    service
        .post("v1/render", &json!({"width": 9, "height": 9, "scene": {"objects": three}}))
        .await
        .assert_problem(422, &["2 members"]);
    service.post("v1/sessions", &json!({"width": 9, "height": 9})).await.assert_problem(503, &["0 sessions"]);
    assert_eq!(service.get("v1/assets").await.json()["sources"][0]["url"], "a.png", "a path is relative to the file");
}

#[test]
fn bad_settings_are_named_and_secrets_in_them_are_not_shown() {
    let folder = tempfile::tempdir().unwrap();
    for (text, words) in [
        ("max-pixls = 1", "max-pixls: there is no such setting"),
        ("max-queue = 'many'", "max-queue: invalid value"),
        ("listen = ['a', 'b']", "listen: takes one value"),
        ("\ntoken = hunter2", "line 2"),
        ("source = ['a=ftp://hunter2']", "source: "),
        ("store = 'hunter2'", "store: "),
        ("token = 'hunter2'\nopen = true", "contradict"),
        ("listen = '0.0.0.0:0'\nstore = 'redis://:hunter2@127.0.0.1:1'", "share a token"),
    ] {
        write(folder.path(), "f.toml", text);
        let output = run(folder.path(), "serve --config f.toml");
        assert_fails(&output, words);
        assert!(!String::from_utf8_lossy(&output.stderr).contains("hunter2"), "{output:?}");
    }
    write(folder.path(), "f.toml", "token = 'hunter2'");
    let help = farglobe()
        .args(["serve", "--config", "f.toml", "--help"])
        .env("FARGLOBE_STORE", "hunter2")
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(help.status.success() && !String::from_utf8_lossy(&help.stdout).contains("hunter2"));
}

#[test]
fn the_manual_lists_every_setting() {
    let help = String::from_utf8(run(Path::new("."), "serve --help").stdout).unwrap();
    let flags: Vec<_> =
        help.lines().filter_map(|line| line.split_whitespace().next().filter(|word| word.starts_with("--"))).collect();
    assert!(flags.len() > 20);
    let manual = concat!(include_str!("../../docs/command-line.md"), include_str!("../../docs/limits.md"));
    for flag in flags {
        assert!(manual.contains(&format!("`{flag}`")), "{flag}");
        assert!(help.contains(&format!("FARGLOBE_{}", flag[2..].replace('-', "_").to_uppercase())), "{flag}");
    }
}

#[test]
fn doctor_and_health_say_what_works() {
    let output = run(Path::new("."), "doctor");
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success()
            && ["adapter in use", "test frame: right", "encoder jpeg", "encoder h264"]
                .iter()
                .all(|words| report.contains(words)),
        "{output:?}"
    );
    let strict = run(Path::new("."), "doctor --require-gpu");
    if report.lines().any(|line| line.starts_with("adapter in use") && line.contains("(Cpu")) {
        assert_fails(&strict, "--require-gpu");
    } else {
        assert!(strict.status.success());
    }

    let service = Service::start();
    let health = format!("health --listen {}", service.url["http://".len()..].trim_end_matches('/'));
    assert!(run(Path::new("."), &health).status.success());
    drop(service);
    assert_fails(&run(Path::new("."), &health), "cannot reach");
}

#[test]
fn an_adapter_is_chosen_by_its_number() {
    let report = String::from_utf8(run(Path::new("."), "doctor --adapter 0").stdout).unwrap();
    let used = report.lines().find_map(|line| line.strip_prefix("adapter in use: ")).unwrap();
    assert!(report.contains(&format!("adapter found: {used}, number 0")), "{report}");
    assert_fails(&run(Path::new("."), "doctor --adapter 99"), "--adapter: there is no number 99");
}

#[tokio::test]
async fn bench_streams_several_sessions_and_leaves_none_behind() {
    let service = Service::start_with(&["--assets", "assets", "--token", "a-secret-of-some-length"]);
    let (folder, address) = (service.folder.path(), service.url["http://".len()..].trim_end_matches('/'));
    write(folder, "plain.json", request(plain(json!({}))).to_string());
    write(folder, "faulty.json", request(json!({"objects": tileset_at("absent.json")})).to_string());
    let bench = |rest: &str| run(folder, &format!("bench --listen {address} --streams 3 --seconds 1 {rest}"));
    assert_fails(&bench("plain.json"), "401");
    assert_fails(&bench("faulty.json --token a-secret-of-some-length"), "absent.json");

    let output = bench("plain.json --token a-secret-of-some-length");
    let report = String::from_utf8_lossy(&output.stdout);
    let figure =
        |name: &str| report.split(name).nth(1).unwrap().split([' ', '%']).next().unwrap().parse::<f64>().unwrap();
    assert!(output.status.success() && report.starts_with("streams: 3"), "{output:?}");
    assert!(
        figure("frames a second: ") > 0.0 && figure("fully loaded: ") == 100.0 && figure("record: ") > 0.0,
        "{report}"
    );
    assert_eq!(service.metric("sessions").await, 0.0);
}
