//! Forests of parents and children: building, propagating down, and despawning from the roots.

use crate::{Body, Contender, Digest, Trial, Vec3, Work};

/// A world of nodes, each with an offset from its parent and a position that starts at zero.
pub trait Hierarchy: 'static {
    type Id: Copy + 'static;

    fn new() -> Self;

    fn spawn(&mut self, offset: Vec3, parent: Option<Self::Id>) -> Self::Id;

    /// Sets every position by [`place`](crate::kernel::place). Roots hang from the origin.
    fn propagate(&mut self);

    /// Despawns a node and its descendants.
    fn despawn(&mut self, root: Self::Id);

    /// Does the upkeep that a game would between frames. Not measured.
    fn end_frame(&mut self) {}

    /// Digests the positions, a record each.
    fn digest(&mut self) -> Digest;
}

/// The contenders for all three steps on both shapes.
pub fn hierarchy<W: Hierarchy>(name: &'static str) -> [Contender; 6] {
    use Shape::{Deep, Wide};
    [
        Contender::new(Work::BuildWide, name, |n| build::<W>(n, Wide)),
        Contender::new(Work::BuildDeep, name, |n| build::<W>(n, Deep)),
        Contender::new(Work::PropagateWide, name, |n| propagate::<W>(n, Wide)),
        Contender::new(Work::PropagateDeep, name, |n| propagate::<W>(n, Deep)),
        Contender::new(Work::CascadeWide, name, |n| cascade::<W>(n, Wide)),
        Contender::new(Work::CascadeDeep, name, |n| cascade::<W>(n, Deep)),
    ]
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// Roots with 999 children each.
    Wide,
    /// Chains of 100 nodes: flecs allows a depth of 128.
    Deep,
}

impl Shape {
    pub(super) fn tree_size(self) -> usize {
        match self {
            Self::Wide => 1000,
            Self::Deep => 100,
        }
    }
}

fn build<W: Hierarchy>(n: usize, shape: Shape) -> Trial {
    Trial::with_prepare(
        Forest::<W>::new(),
        |forest| {
            forest.fell();
            forest.world.end_frame();
        },
        move |forest| forest.grow(n, shape),
        |forest| {
            // Positions show whether the links are right.
            forest.world.propagate();
            forest.world.digest()
        },
    )
}

fn propagate<W: Hierarchy>(n: usize, shape: Shape) -> Trial {
    let mut forest = Forest::<W>::new();
    forest.grow(n, shape);
    Trial::new(forest.world, W::propagate, W::digest)
}

fn cascade<W: Hierarchy>(n: usize, shape: Shape) -> Trial {
    let mut forest = Forest::<W>::new();
    // One tree is forgotten, and so must survive.
    forest.grow(100, shape);
    forest.roots.clear();
    Trial::with_prepare(
        forest,
        move |forest| {
            forest.world.end_frame();
            forest.grow(n, shape);
        },
        Forest::fell,
        |forest| forest.world.digest(),
    )
}

struct Forest<W: Hierarchy> {
    world: W,
    roots: Vec<W::Id>,
}

impl<W: Hierarchy> Forest<W> {
    fn new() -> Self {
        Self { world: W::new(), roots: Vec::new() }
    }

    fn grow(&mut self, n: usize, shape: Shape) {
        let tree_size = shape.tree_size();
        for first in (0..n).step_by(tree_size) {
            let mut parent = self.world.spawn(Body::at(first).position, None);
            self.roots.push(parent);
            for index in first + 1..n.min(first + tree_size) {
                let child = self.world.spawn(Body::at(index).position, Some(parent));
                if let Shape::Deep = shape {
                    parent = child;
                }
            }
        }
    }

    fn fell(&mut self) {
        self.roots.drain(..).for_each(|root| self.world.despawn(root));
    }
}
