//! The contenders written on other ECS libraries, each by its fastest documented way.
//!
//! Where two ways are close, both run, as variants. On one large table, slices and `for_each` take
//! the same time, so only one of them runs there.

#[cfg(feature = "bevy")]
mod bevy;
mod cold_build;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;
#[cfg(feature = "legion")]
mod legion;
#[cfg(feature = "shipyard")]
mod shipyard;
#[cfg(feature = "sky")]
mod sky;
#[cfg(feature = "space")]
mod trees;

use bench_harness::Contender;

pub fn contenders() -> Vec<Contender> {
    [
        #[cfg(feature = "bevy")]
        bevy::contenders(),
        #[cfg(feature = "flecs")]
        flecs::contenders(),
        #[cfg(feature = "hecs")]
        hecs::contenders(),
        #[cfg(feature = "legion")]
        legion::contenders(),
        #[cfg(feature = "shipyard")]
        shipyard::contenders(),
        #[cfg(feature = "sky")]
        sky::contenders(),
        #[cfg(feature = "space")]
        trees::contenders(),
        cold_build::contenders(),
    ]
    .concat()
}
