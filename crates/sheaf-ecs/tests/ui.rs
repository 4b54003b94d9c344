//! Checks the compiler's errors for each misuse in `tests/ui/<topic>/`.
//!
//! After changing a message, run this with `TRYBUILD=overwrite` and read the difference.

use std::fs;

#[test]
fn compile_errors_point_at_the_users_line_and_say_the_fix() {
    trybuild::TestCases::new().compile_fail("tests/ui/*/*.rs");
}

/// The first differs when rust-src is installed, and the second whenever the crate gains an impl,
/// unless tuples, references and functions fill the part of the list that is shown.
#[test]
fn compile_errors_quote_neither_the_standard_library_nor_growing_lists_of_impls() {
    let entries = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries("tests/ui".into()).flat_map(entries);
    for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "stderr")) {
        let expected = fs::read_to_string(&file).unwrap();
        assert!(!expected.contains("$RUST/"), "{file:?} quotes the standard library");
        for list in expected.split("other types implement").skip(1) {
            let mut shown = list.lines().skip(1).take(8).map(str::trim);
            assert!(
                shown.all(|line| line.starts_with(['(', '&']) || line.starts_with("fn(")),
                "{file:?} lists impls"
            );
        }
    }
}
