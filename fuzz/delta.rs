//! Applies arbitrary deltas to a new replica and to one under way. Their checksums are mended, so
//! that mutations reach the reader.

#![no_main]

#[allow(dead_code)]
#[path = "../crates/sheaf-ecs/tests/saves/forge.rs"]
mod forge;
#[allow(dead_code)]
#[path = "../crates/sheaf-ecs/tests/saves/sample.rs"]
mod sample;

const FIRST_OF_FORMAT_1: &[u8] =
    include_bytes!("../crates/sheaf-ecs/tests/saves/deltas/format-1-1.delta");
const FIRST_OF_FORMAT_2: &[u8] =
    include_bytes!("../crates/sheaf-ecs/tests/saves/deltas/format-2-1.delta");
/// Where a delta states its format.
const FORMAT: usize = 4;
/// Where a delta says what it follows, which is 0 at the start of its feed.
const FOLLOWS: usize = 13;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut delta = bytes.to_vec();
    forge::reseal(&mut delta);
    let earlier: &[&[u8]] = match (delta.get(FORMAT), delta.get(FOLLOWS)) {
        (Some(1), Some(1)) => &[FIRST_OF_FORMAT_1],
        (Some(2), Some(1..)) => &[FIRST_OF_FORMAT_2],
        _ => &[],
    };
    forge::survive_delta(earlier, &delta);
});
