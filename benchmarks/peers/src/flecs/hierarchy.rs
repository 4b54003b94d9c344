//! flecs_ecs: forests linked by `ChildOf`.

use bench_harness::kernel::place;
use bench_harness::workload::Hierarchy;
use bench_harness::{Digest, Vec3, Vector, vector_component};
use flecs_ecs::prelude::*;

use super::Position;

vector_component!(
    #[derive(Component)]
    Offset
);

type Node = (&'static Offset, Option<&'static Position>, &'static mut Position);

pub struct Nodes {
    /// Made on first use, so that building and despawning do not pay to keep it up to date.
    /// It has to be dropped before the world.
    cascade: Option<Query<Node>>,
    world: World,
}

impl Hierarchy for Nodes {
    type Id = Entity;

    fn new() -> Self {
        Self { cascade: None, world: World::new() }
    }

    /// The parent comes last. The other way round, each parent would need three tables, not one.
    fn spawn(&mut self, offset: Vec3, parent: Option<Entity>) -> Entity {
        let node = self.world.entity().set(Offset::from(offset)).set(Position::default());
        parent.map_or(node, |parent| node.child_of(parent)).id()
    }

    fn propagate(&mut self) {
        let make = || self.world.query::<Node>().term_at(1).parent().cascade().set_cached().build();
        self.cascade.get_or_insert_with(make).each(|(offset, parent, position)| {
            position.set(place(&parent.map_or([0.0; 3], Vector::get), offset));
        });
    }

    fn despawn(&mut self, root: Entity) {
        root.entity_view(&self.world).destruct();
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        self.world
            .new_query::<&Position>()
            .each(|position| digest.add_floats(Vector::get(position)));
        digest
    }
}
