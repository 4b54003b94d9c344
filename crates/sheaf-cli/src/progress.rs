//! Progress bars for long work. They go to standard error, and only if that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar of `steps`, which is hidden unless the work `is_long`. It clears itself when dropped.
pub fn bar(label: &'static str, steps: u64, is_long: bool) -> ProgressBar {
    if !is_long {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%");
    let bar = ProgressBar::new(steps).with_style(style.expect("the template is valid"));
    bar.with_message(label).with_finish(ProgressFinish::AndClear)
}

/// As [`bar`], for work that does not say how far it is.
pub fn spinner(label: &'static str, is_long: bool) -> ProgressBar {
    if !is_long {
        return ProgressBar::hidden();
    }
    let spinner = ProgressBar::new_spinner().with_message(label);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner.with_finish(ProgressFinish::AndClear)
}
