//! The settings of every command that draws.

use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, value_parser};
use farglobe_engine::{AllowedHost, Engine, NamedSource, Policy, Settings};
use farglobe_formats::MAX_VERTICES;
use farglobe_protocol::Limits;

use super::Secret;

/// What the program and its driver take with nothing loaded, with the targets that are kept between frames.
const OWN_MB: u32 = 256;
/// Of the rest, this much can be claimed. The remainder is the allocators' waste, and what is freed late.
const CLAIMABLE: f64 = 0.7;

#[derive(Args)]
pub struct EngineOptions {
    /// The folder that URLs without a scheme are read from [default: none; for render, the request's]
    #[arg(long, value_name = "DIR")]
    pub assets: Option<PathBuf>,
    /// Lets scenes use a URL, with its keys, as source://NAME; may be repeated
    #[arg(long, value_name = "NAME=URL", value_delimiter = ' ', value_parser = Secret::<NamedSource>(str::parse))]
    pub source: Vec<NamedSource>,
    /// Fail, and not use a CPU adapter, when there is no GPU
    #[arg(long)]
    require_gpu: bool,

    /// MiB for the whole process [default: the container's limit, or half of the machine's memory]
    #[arg(long, value_name = "MIB", help_heading = "Limits", value_parser = value_parser!(u32).range(i64::from(OWN_MB) + 1..))]
    memory_mb: Option<u32>,
    /// MiB of that to keep content in that no view is using
    #[arg(long, value_name = "MIB", help_heading = "Limits", default_value_t = 512)]
    cache_mb: u32,
    /// Pixels in one picture
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 1 << 25, value_parser = value_parser!(u64).range(1..=1 << 26))]
    max_pixels: u64,
    /// Objects in one scene
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 200_000)]
    max_objects: usize,
    /// Vertices in one model
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = MAX_VERTICES as u32, value_parser = value_parser!(u32).range(1..=MAX_VERTICES as i64))]
    max_vertices: u32,
    /// MiB of one file, as stored; a package under --assets may be larger
    #[arg(long, value_name = "MIB", help_heading = "Limits", default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    pub max_download_mb: u32,
    /// MiB of one gzipped file or one entry of a package, once inflated
    #[arg(long, value_name = "MIB", help_heading = "Limits", default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    max_inflated_mb: u32,
    /// Requests at once to one source's origin
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 18, value_parser = value_parser!(u32).range(1..))]
    max_host_requests: u32,
    /// Stills and picks in progress
    #[arg(long, value_name = "N", help_heading = "Limits", default_value_t = 256, value_parser = value_parser!(u32).range(1..))]
    max_queue: u32,
}

impl EngineOptions {
    pub fn memory_mb(&self) -> u32 {
        self.memory_mb.unwrap_or_else(|| {
            let mut system = sysinfo::System::new();
            system.refresh_memory();
            let container =
                system.cgroup_limits().map(|limits| limits.total_memory).filter(|&limit| limit < system.total_memory());
            ((container.unwrap_or(system.total_memory() / 2) >> 20) as u32).max(OWN_MB + 64)
        })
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
            sources: self.source.clone(),
            max_bytes: bytes(self.max_download_mb),
            max_inflated_bytes: bytes(self.max_inflated_mb),
            requests_per_origin: self.max_host_requests as usize,
        };
        let settings = Settings {
            policy,
            limits: Limits { pixels: self.max_pixels, objects: self.max_objects },
            requires_gpu: self.require_gpu,
            memory_bytes: self.claimable_bytes(),
            cache_bytes: bytes(self.cache_mb),
            max_vertices: self.max_vertices as usize,
            max_queue: self.max_queue as usize,
        };
        Engine::start(settings)
            .with_context(|| format!("cannot open {}", self.assets.clone().unwrap_or_default().display()))
    }
}
