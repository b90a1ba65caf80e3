//! The `farglobe` command.

mod aside;
mod batch;
mod bench;
mod cli;
mod doctor;
mod http;
mod inspect;
mod keys;
mod listing;
mod metrics;
mod render;
mod scenes;
mod serve;
mod sessions;
mod signing;
mod stream;
mod tiles;
mod work;

use std::io::IsTerminal;
use std::process::ExitCode;

use cli::{Cli, Command, LogFormat};
use tracing_appender::non_blocking::NonBlockingBuilder;
use tracing_subscriber::EnvFilter;

/// For reading files and selecting tiles; decoding and encoding have pools of their own.
const MAX_BLOCKING_THREADS: usize = 16;
/// When nobody reads the log, lines beyond these are dropped and the service goes on.
const MAX_WAITING_LINES: usize = 8192;

/// Mesa's layer for choosing a GPU looks for a desktop, and prints an error where there can be none.
fn spare_mesa_the_search() {
    if ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"].iter().all(|name| std::env::var_os(name).is_none()) {
        #[expect(unsafe_code)]
        // SAFETY: no other thread has been started.
        unsafe {
            std::env::set_var("NODEVICE_SELECT", "1");
        }
    }
}

fn main() -> ExitCode {
    spare_mesa_the_search();
    match Cli::from_everywhere().and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("farglobe: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> anyhow::Result<()> {
    let (writer, _flushed_on_drop) =
        NonBlockingBuilder::default().buffered_lines_limit(MAX_WAITING_LINES).finish(std::io::stderr());
    let log = tracing_subscriber::fmt().with_env_filter(EnvFilter::try_new(&cli.log)?).with_writer(writer);
    match cli.log_format {
        LogFormat::Text => log.with_ansi(std::io::stderr().is_terminal()).init(),
        LogFormat::Json => {
            log.json().flatten_event(true).with_span_list(false).init();
            std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
        }
    }
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(MAX_BLOCKING_THREADS).build()?;
    match cli.command {
        Command::Serve(options) => runtime.block_on(serve::serve(*options)),
        Command::Render(options) => runtime.block_on(render::render(options)),
        Command::Tiles(options) => runtime.block_on(tiles::write_tiles(options)),
        Command::Sign(options) => signing::print(options),
        Command::Batch(options) => runtime.block_on(batch::run(options)),
        Command::Inspect(options) => runtime.block_on(inspect::inspect(options)),
        Command::Doctor(options) => runtime.block_on(doctor::examine(options)),
        Command::Bench(options) => runtime.block_on(bench::run(options)),
        Command::Health(address) => runtime.block_on(doctor::ask_health(address.listen)),
    }
}
