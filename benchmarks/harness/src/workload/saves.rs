//! Saving a world to memory and loading it back.

use super::{Ecs, populated};
use crate::Trial;

/// Appends a world's state to a buffer.
type Save<W> = fn(&W, &mut Vec<u8>);
/// Replaces a world's contents with saved ones.
type Load<W> = fn(&mut W, &[u8]);

/// Saves into a buffer that keeps its memory. `load` serves to check the bytes.
pub fn save<W: Ecs>(n: usize, save: Save<W>, load: Load<W>) -> Trial {
    Trial::with_prepare(
        (populated::<W>(n).0, Vec::new()),
        |(_, bytes)| bytes.clear(),
        move |(world, bytes)| save(world, bytes),
        move |(_, bytes)| {
            let mut world = W::new();
            load(&mut world, bytes);
            world.digest()
        },
    )
}

/// Loads into a new world.
pub fn load<W: Ecs>(n: usize, save: Save<W>, load: Load<W>) -> Trial {
    let mut bytes = Vec::new();
    save(&populated::<W>(n).0, &mut bytes);
    Trial::with_prepare(
        W::new(),
        |world| *world = W::new(),
        move |world| load(world, &bytes),
        W::digest,
    )
}

/// Saves a world and loads it into a new one, in each pass.
pub fn round_trip<W: Ecs>(n: usize, save: Save<W>, load: Load<W>) -> Trial {
    let (source, _) = populated::<W>(n);
    Trial::new(
        W::new(),
        move |copy| {
            let mut bytes = Vec::new();
            save(&source, &mut bytes);
            *copy = W::new();
            load(copy, &bytes);
        },
        W::digest,
    )
}
