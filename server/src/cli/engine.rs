//! The settings of every command that draws.

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use farglobe_engine::{AdapterChoice, AllowedHost, DiskCache, Engine, Ion, NamedSource, Policy, Settings, USER_AGENT};
use farglobe_formats::MAX_VERTICES;
use farglobe_protocol::Limits;
use url::Url;

use super::Secret;

/// What the program and its driver take with nothing loaded, with the targets that are kept between frames.
const OWN_MB: u32 = 256;
/// Of the rest, this much can be claimed. The remainder is the allocators' waste, and what is freed late.
const CLAIMABLE: f64 = 0.7;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum AdapterKind {
    Cpu,
    Gpu,
}

#[derive(Args)]
pub struct EngineOptions {
    /// The folder that URLs without a scheme are read from [default: none; for render, the request's]
    #[arg(long, value_name = "DIR")]
    pub assets: Option<PathBuf>,
    /// Lets scenes use a URL, with its keys, as source://NAME; may be repeated
    #[arg(long, value_name = "NAME=URL", value_delimiter = ' ', value_parser = Secret::<NamedSource>(str::parse))]
    source: Vec<NamedSource>,
    /// Lets scenes read an S3 bucket as s3://NAME/key; URL is https://ID:SECRET@HOST/BUCKET?region=R; may be repeated
    #[arg(long, value_name = "NAME=URL", value_delimiter = ' ', value_parser = Secret(bucket))]
    bucket: Vec<NamedSource>,
    /// The Cesium ion token for ion:// URLs that bring none
    #[arg(long, value_name = "TOKEN", value_parser = Secret(header_value))]
    ion_token: Option<String>,
    /// Cesium ion's REST API
    #[arg(long, value_name = "URL", default_value = Ion::SERVER, value_parser = Secret(web_url))]
    ion_server: Url,
    /// How requests to sources identify this service
    #[arg(long, value_name = "TEXT", default_value = USER_AGENT, value_parser = Secret(header_value))]
    user_agent: String,
    /// A folder to keep fetched files in, across restarts [default: none]
    #[arg(long, value_name = "DIR")]
    disk_cache: Option<PathBuf>,
    /// Fail, and not use a CPU adapter, when there is no GPU
    #[arg(long)]
    require_gpu: bool,
    /// Which adapter to use, as doctor numbers them [default: the first that works]
    #[arg(long, value_name = "N")]
    adapter: Option<usize>,
    /// Draw as suits this kind of adapter [default: the adapter's own kind]
    #[arg(long, value_name = "KIND")]
    tune_for: Option<AdapterKind>,

    /// MiB for the whole process [default: the container's limit, or half of the machine's memory]
    #[arg(long, value_name = "MIB", help_heading = "Limits", value_parser = value_parser!(u32).range(i64::from(OWN_MB) + 1..))]
    memory_mb: Option<u32>,
    /// MiB of that to keep content in that no view is using
    #[arg(long, value_name = "MIB", help_heading = "Limits", default_value_t = 512)]
    cache_mb: u32,
    /// MiB of files in --disk-cache
    #[arg(long, value_name = "MIB", help_heading = "Limits", default_value_t = 2048, value_parser = value_parser!(u32).range(1..))]
    disk_cache_mb: u32,
    /// Pixels in one picture
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 1 << 25, value_parser = value_parser!(u64).range(1..=1 << 26))]
    max_pixels: u64,
    /// Pixels in one poster, panorama or map
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 1 << 30, value_parser = value_parser!(u64).range(..=1 << 30))]
    max_poster_pixels: u64,
    /// Objects in one scene
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 200_000)]
    max_objects: usize,
    /// Vertices in one model
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = MAX_VERTICES as u32, value_parser = value_parser!(u32).range(1..=MAX_VERTICES as i64))]
    max_vertices: u32,
    /// MiB of one file, as stored; a file that is read in place or in ranges may be larger
    #[arg(long, value_name = "MIB", help_heading = "Limits", default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    pub max_download_mb: u32,
    /// MiB of one gzipped file or one entry of a package, once inflated
    #[arg(long, value_name = "MIB", help_heading = "Limits", default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    max_inflated_mb: u32,
    /// Requests at once to one source's origin
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 32, value_parser = value_parser!(u32).range(1..))]
    max_host_requests: u32,
    /// Stills and picks in progress
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    max_queue: u32,
}

fn bucket(text: &str) -> Result<NamedSource, &'static str> {
    NamedSource::bucket(text, |name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}

fn header_value(text: &str) -> Result<String, &'static str> {
    let is_printable = !text.is_empty() && text.bytes().all(|c| matches!(c, b' '..=b'~'));
    is_printable.then(|| text.into()).ok_or("expected printable ASCII")
}

fn web_url(text: &str) -> Result<Url, &'static str> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or("expected an http or https URL")
}

impl EngineOptions {
    pub fn sources(&self) -> impl Iterator<Item = &NamedSource> {
        self.source.iter().chain(&self.bucket)
    }

    pub fn memory_mb(&self) -> u32 {
        self.memory_mb.unwrap_or_else(|| {
            let mut system = sysinfo::System::new();
            system.refresh_memory();
            let container =
                system.cgroup_limits().map(|limits| limits.total_memory).filter(|&limit| limit < system.total_memory());
            ((container.unwrap_or(system.total_memory() / 2) >> 20) as u32).max(OWN_MB + 64)
        })
    }

    pub fn limits(&self) -> Limits {
        Limits { pixels: self.max_pixels, poster_pixels: self.max_poster_pixels, objects: self.max_objects }
    }

    pub fn claimable_bytes(&self) -> usize {
        ((((self.memory_mb() - OWN_MB) as usize) << 20) as f64 * CLAIMABLE) as usize
    }

    /// `hosts` are the only private ones that may be fetched from; with `None`, all may.
    pub fn start_engine(&self, hosts: Option<Vec<AllowedHost>>) -> anyhow::Result<Engine> {
        let bytes = |mib: u32| (mib as usize) << 20;
        let policy = Policy {
            assets: self.assets.clone(),
            allows_private: hosts.is_none(),
            hosts: hosts.unwrap_or_default(),
            sources: self.sources().cloned().collect(),
            max_bytes: bytes(self.max_download_mb),
            max_inflated_bytes: bytes(self.max_inflated_mb),
            requests_per_origin: self.max_host_requests as usize,
            user_agent: self.user_agent.clone(),
            disk_cache: (self.disk_cache.clone())
                .map(|folder| DiskCache { folder, max_bytes: u64::from(self.disk_cache_mb) << 20 }),
            ion: Ion { server: self.ion_server.clone(), token: self.ion_token.clone() },
        };
        let settings = Settings {
            policy,
            limits: self.limits(),
            adapter: AdapterChoice {
                requires_gpu: self.require_gpu,
                number: self.adapter,
                tunes_for_cpu: self.tune_for.map(|kind| kind == AdapterKind::Cpu),
            },
            memory_bytes: self.claimable_bytes(),
            cache_bytes: bytes(self.cache_mb),
            max_vertices: self.max_vertices as usize,
            max_queue: self.max_queue as usize,
        };
        Ok(Engine::start(settings)?)
    }
}
