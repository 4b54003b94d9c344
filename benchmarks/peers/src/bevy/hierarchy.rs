//! bevy_ecs: forests linked by `ChildOf`.

use bench_harness::kernel::place;
use bench_harness::workload::Hierarchy;
use bench_harness::{Digest, Vec3, Vector, vector_component};
use bevy_ecs::prelude::*;

use super::Position;

vector_component!(
    #[derive(Component)]
    Offset
);

type Node = (&'static Offset, &'static mut Position, Option<&'static Children>);

pub struct Nodes {
    world: World,
    roots: QueryState<Entity, (With<Offset>, Without<ChildOf>)>,
    nodes: QueryState<Node>,
    /// Nodes still to visit, with their parents' positions.
    pending: Vec<(Entity, Vec3)>,
}

impl Hierarchy for Nodes {
    type Id = Entity;

    fn new() -> Self {
        let mut world = World::new();
        Self { roots: world.query_filtered(), nodes: world.query(), pending: Vec::new(), world }
    }

    fn spawn(&mut self, offset: Vec3, parent: Option<Entity>) -> Entity {
        let node = (Offset::from(offset), Position::default());
        match parent {
            Some(parent) => self.world.spawn((node, ChildOf(parent))).id(),
            None => self.world.spawn(node).id(),
        }
    }

    fn propagate(&mut self) {
        self.pending.extend(self.roots.iter(&self.world).map(|root| (root, [0.0; 3])));
        let mut nodes = self.nodes.query_mut(&mut self.world);
        while let Some((id, parent)) = self.pending.pop() {
            let (offset, mut position, children) = nodes.get_mut(id).unwrap();
            let here = place(&parent, offset);
            position.bypass_change_detection().set(here);
            if let Some(children) = children {
                self.pending.extend(children.iter().map(|child| (child, here)));
            }
        }
    }

    fn despawn(&mut self, root: Entity) {
        assert!(self.world.despawn(root));
    }

    fn end_frame(&mut self) {
        self.world.clear_trackers();
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        self.nodes.iter(&self.world).for_each(|(_, position, _)| digest.add_floats(position.get()));
        digest
    }
}
