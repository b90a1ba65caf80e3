//! The settings of `farglobe serve`.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::{Args, value_parser};
use farglobe_engine::AllowedHost;
use farglobe_memory::Ledger;
use url::Url;

use super::{EngineOptions, Secret};
use crate::sessions::UploadLimits;
use crate::work::JobLimits;

#[derive(Args)]
pub struct Address {
    /// An address and port; port 0 takes any that is free
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080", value_parser = address)]
    pub listen: SocketAddr,
}

#[derive(Args)]
pub struct ServeOptions {
    #[command(flatten)]
    pub address: Address,
    /// A folder of scenes, each NAME.json, for image URLs and map tiles [default: none]
    #[arg(long, value_name = "DIR")]
    pub scenes: Option<PathBuf>,
    /// How long browsers and proxies may use a picture of one without asking whether it has changed
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    pub scene_seconds: u32,
    /// Every /v1 call needs it, or one of several; off loopback, one is made if none is given
    #[arg(long, value_name = "SECRET", value_delimiter = ',', value_parser = Secret(token))]
    pub token: Vec<String>,
    /// Serve anyone who can reach the address, with no token
    #[arg(long)]
    pub open: bool,
    /// A site whose pages may call the service, or under whose name a proxy serves it; may be repeated
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', value_parser = origin)]
    pub allow_origin: Vec<Url>,
    /// A loopback or private host that scenes may fetch from; may be repeated
    #[arg(long, value_name = "HOST[:PORT]", value_delimiter = ',')]
    pub allow_host: Vec<AllowedHost>,
    /// Keep sessions in Valkey or Redis, so that any replica can answer for them
    #[arg(long, value_name = "redis://HOST:PORT", value_parser = Secret(store))]
    pub store: Option<redis::Client>,
    /// Where other replicas reach this one [default: its address on the way to the store]
    #[arg(long, value_name = "HOST:PORT")]
    pub advertise: Option<axum::http::uri::Authority>,
    /// After SIGTERM, how long to go on serving while not ready, for load balancers to notice
    #[arg(long, value_name = "SECONDS", default_value_t = 0, value_parser = value_parser!(u64).range(..=15))]
    pub drain_seconds: u64,
    /// Where jobs' results are kept [default: the system's temporary folder]
    #[arg(long, value_name = "DIR")]
    job_folder: Option<PathBuf>,
    #[command(flatten)]
    pub engine: EngineOptions,

    /// MiB of one stream message, or of one request body that is no upload
    #[arg(long, value_name = "MIB", help_heading = "Limits", default_value_t = 32, value_parser = value_parser!(u32).range(1..=1024))]
    pub max_body_mb: u32,
    /// MiB of one session's uploads
    #[arg(long, value_name = "MIB", help_heading = "Limits", default_value_t = 256)]
    max_upload_mb: u32,
    /// Files uploaded to one session; 0 turns uploads off
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 10_000)]
    max_upload_files: usize,
    /// MiB of all sessions' uploads on this replica [default: half of the memory that can be claimed]
    #[arg(long, value_name = "MIB", help_heading = "Limits")]
    max_total_upload_mb: Option<u32>,
    /// Sessions on this replica
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 1024)]
    pub max_sessions: usize,
    /// Viewers of one session
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 64)]
    pub max_viewers: u16,
    /// Calls a second for each token, ticket or, with neither, address; as many again may come in a burst
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 2000, value_parser = value_parser!(u32).range(1..))]
    pub max_rate: u32,
    /// How long a session lasts with no call and no viewer
    #[arg(long, value_name = "SECONDS", help_heading = "Limits", default_value_t = 3600, value_parser = value_parser!(u32).range(120..))]
    pub session_seconds: u32,
    /// Jobs of one token on this replica: waiting, running or kept
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 64)]
    max_jobs: u16,
    /// Jobs that run at once; the others wait
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 2, value_parser = value_parser!(u16).range(1..))]
    max_running_jobs: u16,
    /// MiB of all jobs' results on this replica
    #[arg(long, value_name = "MIB", help_heading = "Limits", default_value_t = 4096)]
    job_disk_mb: u32,
    /// How long a job is kept once it has ended
    #[arg(long, value_name = "SECONDS", help_heading = "Limits", default_value_t = 3600, value_parser = value_parser!(u32).range(1..))]
    job_seconds: u32,
}

impl ServeOptions {
    pub fn job_limits(&self) -> anyhow::Result<JobLimits> {
        if let Some(folder) = &self.job_folder {
            std::fs::create_dir_all(folder).with_context(|| format!("--job-folder: {}", folder.display()))?;
        }
        Ok(JobLimits {
            jobs: self.max_jobs.into(),
            running: self.max_running_jobs.into(),
            folder: self.job_folder.clone().unwrap_or_else(std::env::temp_dir),
            disk: Ledger::new((self.job_disk_mb as usize) << 20),
            lifetime: Duration::from_secs(self.job_seconds.into()),
        })
    }

    pub fn upload_limits(&self) -> UploadLimits {
        let bytes = |mib: u32| (mib as usize) << 20;
        UploadLimits {
            file_bytes: bytes(self.engine.max_download_mb),
            session_bytes: bytes(self.max_upload_mb),
            files: self.max_upload_files,
            total: Ledger::new(self.max_total_upload_mb.map_or_else(|| self.engine.claimable_bytes() / 2, bytes)),
        }
    }
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let mut addresses = text.to_socket_addrs().map_err(|error| format!("{error}; expected, say, 127.0.0.1:8080"))?;
    addresses.by_ref().min().ok_or_else(|| "the name has no address".into())
}

pub(super) fn token(text: &str) -> Result<String, &'static str> {
    let fits_a_header = !text.is_empty() && text.bytes().all(|c| c.is_ascii_graphic());
    fits_a_header.then(|| text.into()).ok_or("must be visible ASCII, and not empty")
}

fn origin(text: &str) -> Result<Url, &'static str> {
    let is_origin = |url: &Url| url.as_str() == url.origin().ascii_serialization() + "/";
    Url::parse(text).ok().filter(is_origin).ok_or("expected a scheme, a host and perhaps a port: https://maps.example")
}

fn store(text: &str) -> Result<redis::Client, &'static str> {
    redis::Client::open(text).map_err(|_| "expected redis://[USER:PASSWORD@]HOST:PORT[/DATABASE]")
}
