//! Reads arbitrary text as a query, and runs whatever it accepts.

#![no_main]

#[allow(dead_code)]
#[path = "../crates/sheaf-ecs/tests/relations/joins/survival.rs"]
mod survival;

libfuzzer_sys::fuzz_target!(|text: &str| {
    survival::survive(text);
});
