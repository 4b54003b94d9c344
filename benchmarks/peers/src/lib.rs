//! The contenders written on other ECS libraries, each by its fastest documented way.
//!
//! Where two ways are close, both run, as variants. On one large table, slices and `for_each` take
//! the same time, so only one of them runs there.

mod bevy;
mod cold_build;
mod flecs;
mod hecs;
mod legion;
mod shipyard;

use bench_harness::Contender;

pub fn contenders() -> Vec<Contender> {
    [
        bevy::contenders(),
        flecs::contenders(),
        hecs::contenders(),
        legion::contenders(),
        shipyard::contenders(),
        cold_build::contenders(),
    ]
    .concat()
}
