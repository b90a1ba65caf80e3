//! Three replicas behind real nginx, configured by `deploy/nginx.conf`, with a real Valkey or Redis. All on loopback.

use std::path::Path;
use std::process::Child;

use reqwest::Method;
use tempfile::TempDir;

use super::programs::{free_port, start_first_of, start_nginx};
use super::service::{Reply, Service, send};

pub const TOKEN: &str = "shared";

pub struct Cluster {
    pub replicas: Vec<Service>,
    /// Of nginx, with a slash at the end.
    pub url: String,
    pub store: Child,
    store_port: u16,
    nginx: Child,
    folder: TempDir,
    client: reqwest::Client,
}

async fn start_store(folder: &Path, port: u16) -> Child {
    let arguments = format!("--bind 127.0.0.1 --port {port} --appendonly yes --appendfsync always");
    start_first_of(&["valkey-server", "redis-server"], &arguments, folder, port).await
}

fn start_replica(address: &str, store_port: u16) -> Service {
    let mut replica = Service::start_with(&[
        "--listen",
        address,
        "--token",
        TOKEN,
        "--store",
        &format!("redis://127.0.0.1:{store_port}"),
    ]);
    replica.token = Some(TOKEN.into());
    replica
}

impl Cluster {
    pub async fn start() -> Self {
        let (folder, store_port, port) = (tempfile::tempdir().unwrap(), free_port(), free_port());
        let store = start_store(folder.path(), store_port).await;
        let mut site =
            include_str!("../../../deploy/nginx.conf").replace("listen 8080", &format!("listen 127.0.0.1:{port}"));
        let mut replicas = Vec::new();
        for number in 1..=3 {
            let address = format!("127.0.0.1:{}", free_port());
            site = site.replace(&format!("farglobe-{number}:8080"), &address);
            replicas.push(start_replica(&address, store_port));
        }
        let nginx = start_nginx(&site, folder.path(), port).await;
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        Self { replicas, url: format!("http://127.0.0.1:{port}/"), store, store_port, nginx, folder, client }
    }

    /// Calls through nginx. It borrows nothing, so that replicas can be restarted meanwhile.
    pub fn caller(&self) -> impl AsyncFn(Method, &str, serde_json::Value) -> Reply + use<> {
        let (client, url) = (self.client.clone(), self.url.clone());
        async move |method, path, body| {
            send(client.request(method, format!("{url}{path}")).bearer_auth(TOKEN).body(body.to_string())).await
        }
    }

    /// Which replica has the one session that there is.
    pub async fn owner(&self) -> usize {
        for (i, replica) in self.replicas.iter().enumerate() {
            if replica.metric("sessions").await > 0.0 {
                return i;
            }
        }
        panic!("no replica has a session");
    }

    /// Kills it, if it still runs, and starts another at its address.
    pub async fn replace(&mut self, index: usize) {
        let (address, store_port) =
            (self.replicas.remove(index).url["http://".len()..].replace('/', ""), self.store_port);
        self.replicas
            .insert(index, tokio::task::spawn_blocking(move || start_replica(&address, store_port)).await.unwrap());
    }

    pub fn kill_store(&mut self) {
        let _ = (self.store.kill(), self.store.wait());
    }

    pub async fn restart_store(&mut self) {
        self.store = start_store(self.folder.path(), self.store_port).await;
    }

    pub fn command<T: redis::FromRedisValue>(&self, words: &[&str]) -> T {
        let mut connection = redis::Client::open(("127.0.0.1", self.store_port)).unwrap().get_connection().unwrap();
        redis::cmd(words[0]).arg(&words[1..]).query(&mut connection).unwrap()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.kill_store();
        let _ = (self.nginx.kill(), self.nginx.wait());
    }
}
