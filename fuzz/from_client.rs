//! Sends arbitrary packets and messages to a server, as its client.

#![no_main]

#[allow(dead_code)]
#[path = "../crates/sheaf-net/tests/it/game.rs"]
mod game;
#[allow(dead_code)]
#[path = "../crates/sheaf-net/tests/it/rig.rs"]
mod rig;
#[allow(dead_code)]
#[path = "../crates/sheaf-net/tests/it/survive.rs"]
mod survive;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    survive::survive_client(script);
});
