//! Forests linked by `ChildOf`.

use bench_harness::kernel::place;
use bench_harness::workload::{Hierarchy, hierarchy};
use bench_harness::{Contender, Digest, Vec3, Vector, vector_component};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::Position;

vector_component!(
    #[derive(Component)]
    Offset
);

pub fn contenders() -> [Contender; 6] {
    hierarchy::<Nodes>("sheaf")
}

struct Nodes(World);

impl Hierarchy for Nodes {
    type Id = Entity;

    fn new() -> Self {
        Self(World::new())
    }

    fn spawn(&mut self, offset: Vec3, parent: Option<Entity>) -> Entity {
        let node = (Offset::from(offset), Position::default());
        match parent {
            Some(parent) => self.0.spawn_child(parent, node).unwrap(),
            None => self.0.spawn(node),
        }
    }

    fn propagate(&mut self) {
        let mut nodes = self.0.query_mut::<(&Offset, &mut Position)>();
        nodes.propagate::<ChildOf>(|(offset, position), parent| {
            position.set(place(&parent.map_or([0.0; 3], |(_, above)| above.get()), offset));
        });
    }

    fn despawn(&mut self, root: Entity) {
        self.0.despawn(root).unwrap();
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        self.0.query::<&Position>().for_each(|position| digest.add_floats(position.get()));
        digest
    }
}
