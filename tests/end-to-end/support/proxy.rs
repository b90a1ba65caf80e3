//! A reverse proxy on loopback that serves the service under `/maps/` alone, and whose connections can be cut.

use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::browser::OTHER_HOST;
use super::service::Service;

pub struct Proxy {
    /// With a slash at the end.
    pub url: String,
    is_cut: Arc<watch::Sender<bool>>,
}

impl Proxy {
    pub async fn start() -> (Self, Service) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{OTHER_HOST}:{}", listener.local_addr().unwrap().port());
        let service = Service::start_with(&["--assets", "assets", "--allow-origin", &origin]);
        let behind = service.url.trim_start_matches("http://").trim_end_matches('/').to_owned();
        let proxy = Self { url: format!("{origin}/maps/"), is_cut: Arc::default() };
        let is_cut = proxy.is_cut.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let (behind, mut is_cut) = (behind.clone(), is_cut.subscribe());
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        _ = is_cut.wait_for(|&is_cut| is_cut) => {}
                        _ = relay(client, &behind) => {}
                    }
                });
            }
        });
        (proxy, service)
    }

    pub fn set_cut(&self, is_cut: bool) {
        self.is_cut.send_replace(is_cut);
    }
}

async fn relay(mut client: TcpStream, behind: &str) -> std::io::Result<()> {
    let mut server = TcpStream::connect(behind).await?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) = (client.split(), server.split());
    let upward = async {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let length = from_client.read(&mut buffer).await?;
            let mut bytes = buffer[..length].to_vec();
            // On loopback, a request's first line always starts a read.
            if let Some(method) =
                ["GET ", "POST ", "PUT ", "PATCH ", "DELETE "].iter().find(|name| bytes.starts_with(name.as_bytes()))
            {
                if !bytes.drain(method.len()..method.len() + 5).eq(*b"/maps") {
                    return Ok(());
                }
            } else if length == 0 {
                return Ok(());
            }
            to_server.write_all(&bytes).await?;
        }
    };
    tokio::select! {
        ended = upward => ended,
        ended = tokio::io::copy(&mut from_server, &mut to_client) => ended.map(drop),
    }
}
