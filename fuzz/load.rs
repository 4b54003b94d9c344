//! Loads and merges arbitrary saves. Their checksums are mended, so that mutations reach the reader.

#![no_main]

#[allow(dead_code)]
#[path = "../crates/sheaf-ecs/tests/saves/forge.rs"]
mod forge;
#[allow(dead_code)]
#[path = "../crates/sheaf-ecs/tests/saves/sample.rs"]
mod sample;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    forge::survive(&forge::seal(&forge::frames(bytes)));
});
