//! Work on the command line: a progress bar, stopping on a signal, and files that appear whole or not at all.

use std::path::Path;
use std::time::Duration;

use anyhow::bail;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use tempfile::NamedTempFile;

use super::Progress;
use crate::serve::stop_signal;

const REDRAW: Duration = Duration::from_millis(100);

/// A signal drops `work`, and so removes its unfinished files.
pub async fn watch<T>(progress: &Progress, work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {prefix}, {elapsed}{msg}")?;
    // It draws itself only on a terminal.
    let bar =
        ProgressBar::new(0).with_style(style).with_prefix(progress.now().unit).with_finish(ProgressFinish::AndClear);
    let show = async {
        loop {
            let now = progress.now();
            let left = now.seconds_left.map(|left| format!(", {} left", HumanDuration(Duration::from_secs(left))));
            bar.set_length(now.total.max(1));
            bar.set_position(now.done);
            bar.set_message(left.unwrap_or_default());
            tokio::time::sleep(REDRAW).await;
        }
    };
    let stop = stop_signal()?;
    tokio::select! {
        done = work => done,
        never = show => never,
        () = stop => bail!("interrupted"),
    }
}

/// A hidden file in `folder`, to be renamed once it is whole. It has the permissions of any new file.
pub fn unfinished_file(folder: &Path) -> std::io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))
}
