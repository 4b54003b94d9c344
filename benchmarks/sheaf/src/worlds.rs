//! Worlds of standard entities, in default storage and with `soa` vectors.

/// Declares the standard components, with these attributes on the vectors, and `Sheaf`, their world.
macro_rules! standard_world {
    ($(#[$vector:meta])?) => {
        use std::ops::Range;

        use bench_harness::{Digest, Ecs, for_each_tag, standard_components};
        use sheaf_ecs::prelude::*;

        standard_components!(#[derive(Component, Data)] $(vectors: #[$vector])?);

        pub type Standard = (Transform, Position, Rotation, Velocity);

        pub struct Sheaf(pub World);

        impl Ecs for Sheaf {
            type Id = Entity;

            fn new() -> Self {
                Self(World::new())
            }

            fn spawn_batch(&mut self, indexes: Range<usize>, ids: &mut Vec<Entity>) {
                ids.extend(self.0.spawn_batch(indexes.map(standard)));
            }

            fn despawn(&mut self, id: Entity) {
                self.0.despawn(id).unwrap();
            }

            fn tag(&mut self, id: Entity, bits: usize) {
                for_each_tag!(#[derive(Component)] tag in bits => self.0.insert(id, tag).unwrap());
            }

            fn shrink(&mut self) {
                self.0.shrink_to_fit();
            }

            fn digest(&mut self) -> Digest {
                let mut digest = Digest::default();
                self.0.query::<&Standard>().for_each(|(t, p, r, v)| digest.add_body(&t.0, p, r, v));
                digest
            }
        }
    };
}

pub mod plain {
    use std::time::Duration;

    standard_world!();

    /// The frame that goes with [`time_step`](bench_harness::kernel::time_step).
    pub const FRAME: Duration = Duration::from_millis(16);

    #[derive(Component)]
    pub struct Mark(pub u32);

    pub fn add_marks(Sheaf(world): &mut Sheaf, ids: &[Entity]) {
        ids.iter().for_each(|&id| world.insert(id, Mark(1)).unwrap());
    }

    pub fn sum_marks(Sheaf(world): &mut Sheaf) -> u32 {
        world.query::<&Mark>().iter().map(|mark| mark.0).sum()
    }
}

pub mod soa {
    standard_world!(#[component(soa)]);
}
