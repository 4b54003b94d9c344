//! Telling whether two worlds are in the same state, and where they differ.

mod diff;
mod divergence;

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use divergence::{Aspect, Diff, Divergence};

use crate::canonical::{Frame, Held, Outline, Selection, Sink, Writer};
use crate::error::Result;
use crate::schema::codec::Encoder;
use crate::system::Time;
use crate::world::World;

impl World {
    /// A number that is equal for worlds in the same state, in any process and on any machine.
    /// O(the state's bytes).
    ///
    /// It covers what a save holds, except the part of [`Time`] that follows the frames. All NaNs
    /// count as one value. It shows accidents, but is no defence against forgery.
    ///
    /// Fails if a type in use is neither [`Data`](trait@crate::Data) nor transient.
    pub fn checksum(&self) -> Result<u64> {
        let mut clock = None;
        let outline = shared_state(self, &mut clock)?;
        let (ids, mut hasher) = (&self.storage.entities, Hasher(0));
        let mut writer = Writer::new(Encoder::hashing(), &mut hasher);
        writer.world(&outline, ids.free_list(), &ids.withheld())?;
        Ok(hasher.0)
    }
}

/// The state that peers agree on. `clock` is room for their part of the time.
fn shared_state<'w>(world: &'w World, clock: &'w mut Option<Time>) -> Result<Outline<'w>> {
    let mut outline = Outline::new(world, &Selection::default())?;
    *clock = world.resource().ok().and_then(Time::shared_part);
    let clock = &*clock;
    outline.resources.retain_mut(|item| match (&mut item.value, clock) {
        (Held::Rust(_, value), Some(shared)) if value.is::<Time>() => {
            *value = shared;
            true
        }
        (Held::Rust(_, value), None) => !value.is::<Time>(),
        _ => true,
    });
    Ok(outline)
}

/// The hash of each frame seeds that of the next.
struct Hasher(u64);

impl Sink for Hasher {
    fn frame(&mut self, kind: Frame, payload: &[u8]) -> Result<()> {
        self.0 = xxh3_64_with_seed(payload, self.0 ^ kind as u64);
        Ok(())
    }
}
