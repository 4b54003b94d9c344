//! Each peer's one-file program, built with the peer's default features.

use bench_harness::workload::cold_build;
use bench_harness::{Contender, Work};

pub fn contenders() -> Vec<Contender> {
    let contender = |name, build| Contender::new(Work::ColdBuild, name, build);
    vec![
        contender("bevy", |_| {
            cold_build("bevy_ecs = '=0.20.1'", include_str!("../examples/on_bevy.rs"))
        }),
        contender("flecs", |_| {
            cold_build("flecs_ecs = '=0.2.2'", include_str!("../examples/on_flecs.rs"))
        }),
        contender("hecs", |_| {
            cold_build("hecs = '=0.11.2'", include_str!("../examples/on_hecs.rs"))
        }),
        contender("legion", |_| {
            cold_build("legion = '=0.4.0'", include_str!("../examples/on_legion.rs"))
        }),
        contender("shipyard", |_| {
            cold_build("shipyard = '=0.11.5'", include_str!("../examples/on_shipyard.rs"))
        }),
        contender("sky", |_| {
            cold_build("sky_ecs = '=0.3.0'", include_str!("../examples/on_sky.rs"))
        }),
    ]
}
