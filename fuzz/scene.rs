//! Reloads a running level from arbitrary bytes, and writes back whatever it accepts.

#![no_main]

#[allow(dead_code)]
#[path = "../crates/sheaf-ecs/tests/scenes/game.rs"]
mod game;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| game::survive(bytes));
