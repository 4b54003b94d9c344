//! Components and archetypes that the tests of `sheaf-ecs` use from another crate.
//!
//! It is built with strict lints, to show that the macros raise no warnings in a user's crate.

#![forbid(unsafe_code)]
#![deny(warnings, unused, unreachable_pub, unused_qualifications, unused_results)]
#![deny(missing_debug_implementations, trivial_casts, clippy::pedantic)]

use sheaf_ecs::prelude::*;

/// A field type that the tests never import.
#[derive(Data, Clone, Copy, Debug, Default, PartialEq)]
pub struct Litres(pub f32);

/// A source for other crates, such as of [`HeatedTank`].
#[derive(Component, Data, Clone, Debug, PartialEq)]
#[component(mixable)]
pub struct Tank {
    /// How full it is.
    pub level: Litres,
    /// Who made it.
    #[data(alias = "maker")]
    brand: String,
}

impl Tank {
    /// Reads the private field.
    #[must_use]
    pub fn brand(&self) -> &str {
        &self.brand
    }
}

/// A source that has the fields of [`Tank`].
#[mixin(Tank)]
#[derive(Component, Clone, Debug, PartialEq)]
#[component(mixable)]
pub struct HeatedTank {
    /// The temperature.
    pub kelvin: f32,
}

/// A source for this crate only.
#[derive(Component, Debug)]
pub struct Valve {
    /// Whether it is open.
    pub open: bool,
}

/// Has a second exported [`Tank`](spare::Tank).
pub mod spare {
    /// Shares its name with another source.
    #[derive(sheaf_ecs::Component, Debug)]
    #[component(mixable)]
    pub struct Tank {
        /// How many are in stock.
        pub stock: u8,
    }
}

/// The part of a [`Building`].
#[derive(Component, Debug, PartialEq)]
pub struct Walls(pub u32);

/// The part that a [`House`] adds.
#[derive(Component, Debug, PartialEq)]
pub struct Beds(pub u32);

/// A root archetype.
#[archetype]
#[derive(Debug)]
pub struct Building {
    /// Its walls.
    pub walls: Walls,
}

/// An archetype that has a parent.
#[archetype(extends(Building))]
#[derive(Debug)]
pub struct House {
    /// Its beds.
    pub beds: Beds,
}
