//! The binary, running on a port and a folder of its own.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use image::RgbaImage;
use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

/// Odd, so that one pixel is exactly on the line of sight.
pub const SIZE: [u32; 2] = [161, 121];
pub const MIDDLE: [u32; 2] = [80, 60];

pub struct Service {
    pub process: Child,
    /// With a slash at the end.
    pub url: String,
    /// Sent with every call: at first, the one that the service made, if any.
    pub token: Option<String>,
    /// Holds `assets`, so that a test can put things just outside.
    pub folder: TempDir,
    log: NamedTempFile,
    client: reqwest::Client,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

pub fn farglobe() -> Command {
    Command::new(env!("CARGO_BIN_EXE_farglobe"))
}

pub fn signal(process: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", process.id())]).status().unwrap().success());
}

pub fn request(scene: Value) -> Value {
    json!({"scene": scene, "width": SIZE[0], "height": SIZE[1]})
}

pub fn write(folder: &Path, path: &str, bytes: impl AsRef<[u8]>) {
    let path = folder.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

impl Service {
    pub fn start() -> Self {
        Self::start_with(&["--assets", "assets"])
    }

    pub fn start_with(arguments: &[&str]) -> Self {
        let listen = if arguments.contains(&"--listen") { &[][..] } else { &["--listen", "127.0.0.1:0"] };
        Self::run(farglobe().arg("serve").args(listen).args(arguments))
    }

    pub fn run(command: &mut Command) -> Self {
        let (folder, log) = (tempfile::tempdir().unwrap(), NamedTempFile::new().unwrap());
        std::fs::create_dir(folder.path().join("assets")).unwrap();
        let mut process =
            command.current_dir(&folder).stdout(Stdio::piped()).stderr(log.reopen().unwrap()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let mut link = line.split_whitespace().last().unwrap_or_default().split("#token=").map(String::from);
        let (url, token) = (link.next().unwrap(), link.next());
        let service =
            Self { process, url, token, folder, log, client: reqwest::Client::builder().no_proxy().build().unwrap() };
        assert!(service.url.starts_with("http://127.0.0.1:"), "it did not start: {}", service.log());
        service
    }

    pub fn signal(&self, name: &str) {
        signal(&self.process, name);
    }

    pub async fn exits_well(&mut self) {
        super::eventually("it exits", async || self.process.try_wait().unwrap().is_some()).await;
        assert!(self.process.wait().unwrap().success(), "{}", self.log());
    }

    /// One of the figures in kB of `/proc/PID/status`.
    pub fn kilobytes(&self, name: &str) -> i64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        status.split(&format!("{name}:")).nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    }

    /// Processor time so far, in hundredths of a second. NVIDIA's driver polls on threads with names in brackets.
    pub fn ticks(&self) -> u64 {
        let of = |path: &Path| std::fs::read_to_string(path.join("stat")).unwrap_or_default();
        let ticks = |stat: String| -> u64 {
            let fields = stat.rsplit(") ").next().unwrap().split(' ');
            fields.skip(11).take(2).map(|field| field.parse::<u64>().unwrap()).sum()
        };
        let process = Path::new("/proc").join(self.process.id().to_string());
        let threads = std::fs::read_dir(process.join("task")).unwrap().map(|thread| of(&thread.unwrap().path()));
        let drivers: u64 = threads.filter(|stat| stat.contains("([")).map(ticks).sum();
        ticks(of(&process)) - drivers
    }

    /// `name` includes any labels.
    pub async fn metric(&self, name: &str) -> f64 {
        let text = String::from_utf8(self.get("metrics").await.body).unwrap();
        text.lines()
            .find_map(|line| line.strip_prefix(&format!("farglobe_{name} "))?.parse().ok())
            .unwrap_or_else(|| panic!("no {name} in {text}"))
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        write(&self.folder.path().join("assets"), path, bytes);
    }

    pub fn write_all(&self, files: &[(String, Vec<u8>)]) {
        files.iter().for_each(|(path, bytes)| self.write(path, bytes));
    }

    pub fn call(&self, method: Method, path: &str) -> RequestBuilder {
        self.token.iter().fold(self.client.request(method, format!("{}{path}", self.url)), RequestBuilder::bearer_auth)
    }

    pub async fn get(&self, path: &str) -> Reply {
        send(self.call(Method::GET, path)).await
    }

    pub async fn send(&self, method: Method, path: &str, body: &Value) -> Reply {
        send(self.call(method, path).body(body.to_string())).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Reply {
        self.send(Method::POST, path, body).await
    }

    pub async fn render(&self, scene: Value) -> Reply {
        self.post("v1/render", &request(scene)).await
    }

    pub async fn picture(&self, scene: Value) -> RgbaImage {
        self.render(scene).await.picture()
    }

    pub async fn pick(&self, scene: Value, pixels: &[[u32; 2]]) -> Vec<Value> {
        let reply = self.post("v1/pick", &super::merged(request(scene), json!({"pixels": pixels}))).await;
        reply.expect(200).json()["hits"].as_array().unwrap().clone()
    }

    pub async fn camera(&self, session: &str) -> Value {
        self.get(&format!("{session}/scene")).await.json()["camera"].clone()
    }

    /// What lies under a pixel of a session, in ECEF.
    pub async fn under(&self, session: &str, pixel: [u32; 2]) -> glam::DVec3 {
        super::earth::ecef(position(
            &self.post(&format!("{session}/pick"), &json!({"pixels": [pixel]})).await.json()["hits"][0],
        ))
    }

    pub async fn still(&self, session: &str) -> RgbaImage {
        self.get(&format!("{session}/frame")).await.picture()
    }

    pub async fn patch(&self, session: &str, patch: Value) {
        self.send(Method::PATCH, &format!("{session}/scene"), &patch).await.expect(204);
    }

    /// `path` is as it stands in a URL.
    pub async fn upload(&self, session: &str, path: &str, bytes: impl Into<Vec<u8>>) -> Reply {
        send(self.call(Method::PUT, &format!("{session}/files/{path}")).body(bytes.into())).await
    }

    /// The path of the same session by its view-only id.
    pub async fn view_only(&self, session: &str) -> String {
        format!("v1/sessions/{}", self.get(session).await.json()["viewOnlyId"].as_str().unwrap())
    }

    pub fn viewer(&self, session: &str) -> String {
        format!("{}?session={}", self.url, session.rsplit('/').next().unwrap())
    }

    /// Gives the session's path.
    pub async fn session(&self, scene: Value) -> String {
        format!(
            "v1/sessions/{}",
            self.post("v1/sessions", &request(scene)).await.expect(201).json()["id"].as_str().unwrap()
        )
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub async fn send(request: RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    Reply {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        body: response.bytes().await.unwrap().into(),
    }
}

impl Reply {
    #[track_caller]
    pub fn expect(&self, status: u16) -> &Self {
        assert_eq!(self.status, status, "{}", self.body[..self.body.len().min(600)].escape_ascii());
        self
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    pub fn picture(&self) -> RgbaImage {
        image::load_from_memory(&self.expect(200).body).unwrap().into_rgba8()
    }

    /// Checks that this is an RFC 9457 problem whose detail holds all of `words`.
    #[track_caller]
    pub fn assert_problem(&self, status: u16, words: &[&str]) {
        assert_eq!(self.expect(status).header("content-type"), "application/problem+json");
        let problem = self.json();
        assert!(problem["status"] == status && problem["title"].is_string(), "{problem}");
        assert!(
            words.iter().all(|word| problem["detail"].as_str().unwrap().contains(word)),
            "{problem} lacks one of {words:?}"
        );
    }
}

pub fn position(hit: &Value) -> [f64; 3] {
    serde_json::from_value(hit["position"].clone()).unwrap_or_else(|_| panic!("no position in {hit}"))
}
