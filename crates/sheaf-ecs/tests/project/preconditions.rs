//! The library that these tests link asserts the preconditions of its unchecked accesses.

/// A package's tests get the same features as its library. That a precondition then panics is
/// tested beside the lanes, which no other crate can misuse.
#[cfg(debug_assertions)]
#[test]
fn the_tests_turn_preconditions_on() {
    assert!(std::hint::black_box(cfg!(feature = "_preconditions")));
}
