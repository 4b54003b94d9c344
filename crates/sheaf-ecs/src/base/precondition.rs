//! Assertions behind unchecked accesses, which only Sheaf's own tests pay for.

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

#[cfg(all(test, debug_assertions))]
mod tests {
    #[test]
    #[should_panic = "the row is in the table"]
    fn preconditions_are_checked_in_tests() {
        let rows = std::hint::black_box(3);
        precondition!(3 < rows, "the row is in the table");
    }
}
