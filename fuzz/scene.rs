//! Reloads a running level from arbitrary bytes, and writes back whatever it accepts.

#![no_main]

#[allow(dead_code)]
#[path = "../crates/sheaf-ecs/tests/it/scenes/game.rs"]
mod game;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    game::survive(bytes);
    // Few inputs name the game's types by chance, so each also gets the level to build on.
    game::survive(&[game::LEVEL.as_bytes(), bytes].concat());
});
