//! Carries a figure that a pass measured itself to the runner.

use std::cell::Cell;

thread_local! {
    static FIGURE: Cell<Option<f64>> = const { Cell::new(None) };
}

pub(crate) fn report(figure: f64) {
    FIGURE.set(Some(figure));
}

/// The figure of the latest pass, if it reported one.
pub fn take() -> Option<f64> {
    FIGURE.take()
}
