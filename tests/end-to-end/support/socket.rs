//! A client of the WebSocket, written from `docs/stream.md`.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use image::RgbaImage;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use super::service::Service;
use super::{PATIENCE, merged};

pub struct Client {
    pub socket: WebSocketStream<MaybeTlsStream<tokio::net::TcpStream>>,
    /// Every text message so far, and every whole frame.
    pub events: Vec<Value>,
    pub frames: Vec<Frame>,
    pub acknowledges: bool,
    /// The header of the last binary message.
    pub header: Value,
    parts: Vec<u8>,
    last_id: u64,
}

#[derive(Clone)]
pub struct Frame {
    pub header: Value,
    pub bytes: Vec<u8>,
}

impl Frame {
    pub fn picture(&self) -> RgbaImage {
        image::load_from_memory(&self.bytes).unwrap().into_rgba8()
    }

    pub fn number(&self, member: &str) -> u64 {
        self.header[member].as_u64().unwrap()
    }
}

pub fn address(service: &Service, session: &str, query: &str) -> String {
    format!("{}{session}/stream?{query}", service.url.replace("http", "ws"))
}

impl Client {
    pub async fn join(service: &Service, session: &str, query: &str) -> Self {
        let socket = connect_async(address(service, session, query)).await.unwrap().0;
        Self {
            socket,
            events: Vec::new(),
            frames: Vec::new(),
            acknowledges: true,
            header: Value::Null,
            parts: Vec::new(),
            last_id: 0,
        }
    }

    /// Gives the message's id.
    pub async fn send(&mut self, mut message: Value) -> u64 {
        self.last_id += 1;
        message["id"] = self.last_id.into();
        self.socket.send(message.to_string().into()).await.unwrap();
        self.last_id
    }

    /// Takes one message of any kind.
    pub async fn receive(&mut self) -> Message {
        let message = tokio::time::timeout(PATIENCE, self.socket.next()).await.expect("a message").unwrap().unwrap();
        match &message {
            Message::Text(text) => self.events.push(serde_json::from_str(text).unwrap()),
            Message::Binary(bytes) => {
                let (header, part) = bytes[4..].split_at(u32::from_le_bytes(bytes[..4].try_into().unwrap()) as usize);
                self.header = serde_json::from_slice(header).unwrap();
                self.parts.truncate(self.header["offset"].as_u64().unwrap() as usize);
                self.parts.extend(part);
                if self.header["length"] == self.parts.len() {
                    self.frames.push(Frame { header: self.header.clone(), bytes: self.parts.clone() });
                }
                if self.acknowledges {
                    self.acknowledge().await;
                }
            }
            _ => {}
        }
        message
    }

    pub async fn acknowledge(&mut self) {
        self.socket.send(json!({"type": "ack", "frame": self.header["frame"]}).to_string().into()).await.unwrap();
    }

    /// The first text message, earlier ones included, that has all of `members`.
    pub async fn event(&mut self, members: Value) -> Value {
        loop {
            if let Some(event) = self.events.iter().find(|&event| merged(event.clone(), members.clone()) == *event) {
                return event.clone();
            }
            self.receive().await;
        }
    }

    pub async fn request(&mut self, message: Value) -> Value {
        let id = self.send(message).await;
        self.event(json!({"id": id})).await
    }

    /// Gives the revision.
    pub async fn patch(&mut self, patch: Value) -> u64 {
        self.request(json!({"type": "patch", "patch": patch})).await["revision"].as_u64().unwrap()
    }

    /// Waits until the latest frame passes.
    pub async fn until(&mut self, passes: impl Fn(&Frame) -> bool) -> Frame {
        while !self.frames.last().is_some_and(&passes) {
            self.receive().await;
        }
        self.frames.last().unwrap().clone()
    }

    /// The picture at rest, once the camera has stopped and all sent so far has been applied.
    pub async fn settled(&mut self) -> Frame {
        loop {
            let revision = self.request(json!({"type": "ping"})).await["revision"].as_u64().unwrap();
            let frame = self
                .until(|frame| {
                    frame.header["exact"] == true
                        && frame.header["pending"] == 0
                        && frame.number("revision") >= revision
                })
                .await;
            if frame.number("revision") == revision {
                return frame;
            }
        }
    }

    /// Takes all that comes until half a second passes with nothing. Gives the number of binary messages.
    pub async fn drain(&mut self) -> usize {
        let mut count = 0;
        while let Ok(message) = tokio::time::timeout(Duration::from_millis(500), self.receive()).await {
            count += usize::from(message.is_binary());
        }
        count
    }

    /// On a clock of its own that leaves a pause before the release, so that nothing coasts.
    pub async fn drag(&mut self, button: &str, from: [f64; 2], to: [f64; 2]) -> u64 {
        self.send(json!({"type": "pointer", "phase": "down", "at": from, "button": button, "time": 0})).await;
        self.send(json!({"type": "pointer", "phase": "move", "at": to, "time": 100})).await;
        self.send(json!({"type": "pointer", "phase": "up", "at": to, "time": 900})).await
    }

    /// The close code.
    pub async fn closed(&mut self) -> u16 {
        loop {
            if let Message::Close(frame) = self.receive().await {
                return frame.unwrap().code.into();
            }
        }
    }
}
