//! Applies arbitrary deltas to a new replica and to one under way. Their checksums are mended, so
//! that mutations reach the reader.

#![no_main]

#[allow(dead_code)]
#[path = "../crates/sheaf-ecs/tests/saves/forge.rs"]
mod forge;
#[allow(dead_code)]
#[path = "../crates/sheaf-ecs/tests/saves/sample.rs"]
mod sample;

const FIRST: &[u8] = include_bytes!("../crates/sheaf-ecs/tests/saves/deltas/format-1-1.delta");
/// Where a delta says which point of its feed it follows.
const FOLLOWS: usize = 13;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut delta = bytes.to_vec();
    forge::reseal(&mut delta);
    let earlier: &[&[u8]] = if delta.get(FOLLOWS) == Some(&1) { &[FIRST] } else { &[] };
    forge::survive_delta(earlier, &delta);
});
