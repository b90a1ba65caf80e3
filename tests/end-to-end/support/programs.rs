//! Real servers that tests start on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::eventually;

/// Killed when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// Below the range that ports are handed out from, so that it stays free while its server restarts.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| fastrand::u16(12_000..32_000))
        .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap()
}

pub async fn start_first_of(programs: &[&str], arguments: &str, folder: &Path, port: u16) -> Child {
    let start = |program| {
        Command::new(program).args(arguments.split(' ')).current_dir(folder).stdout(Stdio::null()).spawn().ok()
    };
    let child = programs.iter().find_map(start).unwrap_or_else(|| panic!("install one of {programs:?}"));
    eventually("it listens", async || TcpStream::connect(("127.0.0.1", port)).is_ok()).await;
    child
}

/// `site` is what goes in the `http` block.
pub async fn start_nginx(site: &str, folder: &Path, port: u16) -> Child {
    let paths =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};")).concat();
    let settings = format!(
        "daemon off; master_process off; pid nginx.pid; error_log error.log; events {{}} http {{ access_log off; {paths} {site} }}"
    );
    std::fs::write(folder.join("nginx.conf"), settings).unwrap();
    start_first_of(&["nginx", "/usr/sbin/nginx"], "-p . -c nginx.conf", folder, port).await
}
