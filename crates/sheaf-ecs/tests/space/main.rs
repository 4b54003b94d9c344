//! Spatial indexes and grids, against brute force.

#![cfg(all(feature = "space", feature = "save"))]

mod cell_values;
mod crowds;
mod grids;
mod oracle;
mod points;
mod runtime;
mod stories;
mod systems;

use std::convert::Infallible;

use sheaf_ecs::prelude::*;

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
struct Position([f32; 2]);

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
struct Cell([i32; 2]);

/// A seeded generator, which is SplitMix64.
#[derive(Clone)]
struct Dice(u64);

impl Dice {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ (bits >> 31)
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

impl rand_core::TryRng for Dice {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.bits() as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.bits())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill_with(|| self.bits() as u8);
        Ok(())
    }
}

/// `count` seeds, or as many as `PROPTEST_CASES` asks for.
fn seeds(count: u64) -> impl Iterator<Item = u64> {
    let asked = std::env::var("PROPTEST_CASES").ok().and_then(|text| text.parse().ok());
    // A failed test shows what it printed, and so its seed.
    (0..asked.unwrap_or(count)).inspect(|seed| println!("seed {seed}"))
}

fn list(found: impl IntoIterator<Item: Into<Entity>>) -> Vec<Entity> {
    found.into_iter().map(Into::into).collect()
}

fn world_of_points() -> World {
    let mut world = World::new();
    world.add_spatial_index(|position: &Position| position.0).unwrap();
    world
}
