//! Assertions behind unchecked accesses, which only Sheaf's own tests pay for.

pub(crate) const CHECKS_PRECONDITIONS: bool =
    cfg!(all(debug_assertions, feature = "_preconditions"));

/// Asserts what an unchecked access relies on, with the arguments of `assert!`.
///
/// The lanes of a table share one allocation, so a sanitizer cannot see an overrun from one into
/// the next. `debug_assert!` could, but it would slow down every user's debug build.
macro_rules! precondition {
    ($condition:expr, $($message:tt)+) => {
        if cfg!(all(debug_assertions, feature = "_preconditions")) {
            assert!($condition, $($message)+);
        }
    };
}
