//! Real Chromium, driven over its DevTools protocol.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use futures_util::{SinkExt, StreamExt};
use image::RgbaImage;
use serde_json::{Value, json};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use super::{eventually, merged};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --no-proxy-server --remote-debugging-port=0";
/// Leads to this machine, but a browser does not count it as secure.
pub const OTHER_HOST: &str = "maps.test";

pub struct Browser {
    process: Child,
    socket: WebSocketStream<MaybeTlsStream<tokio::net::TcpStream>>,
    page: Option<Value>,
    calls: u64,
    _profile: tempfile::TempDir,
}

impl Browser {
    /// With an empty page of 400 by 300.
    pub async fn start() -> Self {
        // Not in /tmp, which a snap-packaged Chromium cannot share.
        let profile = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let usual = ["chromium", "chromium-browser", "google-chrome"].map(String::from).to_vec();
        let programs = std::env::var("CHROMIUM").map_or(usual, |path| vec![path]);
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        let start = |program| {
            let mut command = Command::new(program);
            command.args(FLAGS.split_whitespace()).args(is_root.then_some("--no-sandbox"));
            command
                .arg(format!("--host-resolver-rules=MAP {OTHER_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"));
            command.arg(format!("--user-data-dir={}", profile.path().display())).stderr(Stdio::piped()).spawn().ok()
        };
        let mut process = programs.iter().find_map(start).expect("install Chromium, or name it in CHROMIUM");
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let address = lines.find_map(|line| Some(line.strip_prefix("DevTools listening on ")?.to_owned())).unwrap();
        std::thread::spawn(move || lines.count());
        let socket = connect_async(address).await.unwrap().0;
        let mut browser = Self { process, socket, page: None, calls: 0, _profile: profile };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"})).await;
        let attached = browser.call("Target.attachToTarget", merged(target, json!({"flatten": true}))).await;
        browser.page = Some(attached["sessionId"].clone());
        browser.resize(400, 300, 1.0).await;
        browser
    }

    /// Opens a page with a `<farglobe-view>`, names it `view` and its session `session`, and lists its `frames`.
    pub async fn show(&mut self, url: &str) {
        self.call("Page.navigate", json!({"url": url})).await;
        self.wait_for("Boolean(document.querySelector('farglobe-view')?.session?.frame?.exact) && !window.session")
            .await;
        let names = "view = document.querySelector('farglobe-view'); session = view.session; frames = []";
        self.run(&format!("{names}; session.on('frame', (frame) => frames.push(frame))")).await;
    }

    pub async fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let call =
            merged(json!({"id": self.calls, "method": method, "params": parameters}), json!({"sessionId": self.page}));
        self.socket.send(call.to_string().into()).await.unwrap();
        loop {
            let message = tokio::time::timeout(super::PATIENCE, self.socket.next()).await;
            let message = message.unwrap_or_else(|_| panic!("no reply to {call}"));
            let reply: Value = serde_json::from_slice(&message.unwrap().unwrap().into_data()).unwrap();
            if reply["id"] == self.calls {
                assert!(reply["error"].is_null(), "{reply}");
                return reply["result"].clone();
            }
        }
    }

    pub async fn resize(&mut self, width: u32, height: u32, ratio: f64) {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": ratio, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics).await;
    }

    pub async fn set_hidden(&mut self, is_hidden: bool) {
        let window = self.call("Browser.getWindowForTarget", json!({})).await["windowId"].clone();
        let bounds = json!({"windowState": if is_hidden { "minimized" } else { "normal" }});
        self.call("Browser.setWindowBounds", json!({"windowId": window, "bounds": bounds})).await;
        self.wait_for(&format!("document.hidden === {is_hidden}")).await;
    }

    /// Gives the last statement's value, once it is no promise.
    pub async fn run(&mut self, script: &str) -> Value {
        let reply = self
            .call("Runtime.evaluate", json!({"expression": script, "returnByValue": true, "awaitPromise": true}))
            .await;
        assert!(reply["exceptionDetails"].is_null(), "{script}: {reply}");
        reply["result"]["value"].clone()
    }

    pub async fn wait_for(&mut self, condition: &str) {
        eventually(condition, async || self.run(condition).await == true).await;
    }

    pub async fn canvas(&mut self) -> RgbaImage {
        let read = "new Promise((done) => view.canvas.toBlob(done)).then((blob) => blob.bytes()).then(Array.from)";
        image::load_from_memory(&serde_json::from_value::<Vec<u8>>(self.run(read).await).unwrap()).unwrap().into_rgba8()
    }

    pub async fn mouse(&mut self, kind: &str, [x, y]: [f64; 2], members: Value) {
        self.call("Input.dispatchMouseEvent", merged(json!({"type": kind, "x": x, "y": y}), members)).await;
    }

    /// Pauses before letting go, so that nothing coasts.
    pub async fn drag(&mut self, from: [f64; 2], to: [f64; 2]) {
        let left = json!({"button": "left", "buttons": 1, "clickCount": 1});
        self.mouse("mousePressed", from, left.clone()).await;
        for step in 1..=5 {
            self.mouse(
                "mouseMoved",
                glam::DVec2::from(from).lerp(to.into(), f64::from(step) / 5.0).into(),
                left.clone(),
            )
            .await;
        }
        tokio::time::sleep(std::time::Duration::from_millis(150)).await;
        self.mouse("mouseReleased", to, left).await;
    }

    /// Clicks in the middle of an element, as a person would, so it must be in sight.
    pub async fn click(&mut self, selector: &str) {
        let find = format!("document.querySelector({})", json!(selector));
        self.wait_for(&format!("Boolean({find}?.checkVisibility())")).await;
        let middle = format!(
            "{find}.scrollIntoView({{block: 'nearest'}}); ((box) => [box.x + box.width / 2, box.y + box.height / 2])({find}.getBoundingClientRect())"
        );
        let at = serde_json::from_value(self.run(&middle).await).unwrap();
        for kind in ["mousePressed", "mouseReleased"] {
            self.mouse(kind, at, json!({"button": "left", "clickCount": 1})).await;
        }
    }

    pub async fn touch(&mut self, kind: &str, fingers: &[[f64; 2]]) {
        let points: Vec<_> = fingers.iter().enumerate().map(|(id, [x, y])| json!({"id": id, "x": x, "y": y})).collect();
        self.call("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points})).await;
    }

    pub async fn close(mut self) {
        self.page = None;
        self.call("Browser.close", json!({})).await;
        self.process.wait().unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
