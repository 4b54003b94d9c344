//! Visiting entities in the order of some measure, and looking only at the cells that could be next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::mesh::{Bounds, Mesh};
use super::{CROWD, Extra, Space};
use crate::base::entity::Entity;
use crate::model::space::point::Point;

/// How far things are, in some sense. `None` stands for out of reach, and no value is negative.
pub(super) trait Measure<P: Point> {
    /// Whether the radius is of no account.
    const IGNORES_RADII: bool;

    fn of_ball(&self, centre: P, radius: P::Coordinate) -> Option<P::Coordinate>;

    /// At most the measure of any ball whose centre is in the box and whose radius is in reach.
    fn of_box(&self, bounds: Bounds<P>, reach: P::Coordinate) -> Option<P::Coordinate>;
}

/// Yields slots with their measures, from the least on. Ties go by entity.
pub(super) struct Outward<'s, P: Point, M> {
    space: &'s Space<P>,
    measure: M,
    queue: BinaryHeap<Reverse<Step>>,
    blocks: Vec<Block<P>>,
}

/// What could come next. A block sorts before the entities that are as far, since it may hold a
/// lower one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    /// The bits of the measure, which sort as it does.
    measure: u64,
    entity: Option<Entity>,
    /// The entity's slot, or the number of the block.
    number: u32,
    /// The end of the pile that the slot is in, if the later slots are not queued yet.
    pile_end: u32,
}

/// The cells of a mesh from `first` to `last` along each axis.
#[derive(Clone, Copy)]
struct Block<P: Point> {
    mesh: u32,
    reach: P::Coordinate,
    first: [u32; 3],
    last: [u32; 3],
}

impl<P: Point> Block<P> {
    fn rows(self, mesh: &Mesh<P>) -> impl Iterator<Item = Range<usize>> {
        let Self { first, last, .. } = self;
        let rows = move |plane| (first[1]..last[1] + 1).map(move |row| mesh.row_start(row, plane));
        let starts = (first[2]..last[2] + 1).flat_map(rows);
        starts.map(move |start| start + first[0] as usize..start + last[0] as usize + 1)
    }
}

impl<'s, P: Point, M: Measure<P>> Outward<'s, P, M> {
    pub(super) fn new(space: &'s Space<P>, measure: M) -> Self {
        let queue = BinaryHeap::with_capacity(64);
        let mut search = Self { space, measure, queue, blocks: Vec::with_capacity(64) };
        for layer in &space.layers {
            search.add_mesh(layer.mesh, layer.reach);
        }
        search
    }

    fn add_mesh(&mut self, mesh: u32, reach: P::Coordinate) {
        let last = self.space.meshes[mesh as usize].counts.map(|count| count - 1);
        self.add_block(Block { mesh, reach, first: [0; 3], last });
    }

    fn add_block(&mut self, block: Block<P>) {
        let bounds = self.space.meshes[block.mesh as usize].bounds_of(block.first, block.last);
        if let Some(least) = self.measure.of_box(bounds, block.reach) {
            let number = self.blocks.len() as u32;
            self.blocks.push(block);
            self.queue.push(Reverse(Step {
                measure: bits(least),
                entity: None,
                number,
                pile_end: 0,
            }));
        }
    }

    /// Queues the first of some slots that is no hole.
    fn add_first_of(&mut self, mut slots: Range<u32>) {
        let space = self.space;
        if let Some(slot) = slots.find(|slot| !space.is_hole(*slot))
            && let Some(measure) = self.measure.of_ball(space.position(slot), space.radius(slot))
        {
            let entity = Some(space.entities[slot as usize]);
            let step = Step { measure: bits(measure), entity, number: slot, pile_end: slots.end };
            self.queue.push(Reverse(step));
        }
    }

    /// Queues the halves of a block, or its contents if they are few.
    fn open(&mut self, block: Block<P>) {
        let space = self.space;
        let mesh = &space.meshes[block.mesh as usize];
        let mut points = 0;
        let has_few = block.rows(mesh).all(|cells| {
            points += (space.starts[cells.end] - space.starts[cells.start]) as usize;
            // Nothing tells how long the chains are, but none is long.
            points += usize::from(mesh.has_extras && space.first_marked(&cells).is_some()) * 4;
            points <= CROWD / 4
        });
        let is_narrow = block.last[0] - block.first[0] < 64;
        if (has_few && (is_narrow || points == 0)) || block.first == block.last {
            return self.add_contents(block, mesh);
        }
        let length = |axis: usize| match block.last[axis] - block.first[axis] {
            0 => -1.0,
            steps => f64::from(steps) / mesh.scale[axis].into(),
        };
        let longer =
            |best: usize, axis: usize| if length(axis) > length(best) { axis } else { best };
        let axis = (1..P::AXES).fold(0, longer);
        let mut lower = block;
        let mut upper = block;
        lower.last[axis] = block.first[axis].midpoint(block.last[axis]);
        upper.first[axis] = lower.last[axis] + 1;
        self.add_block(lower);
        self.add_block(upper);
    }

    fn add_contents(&mut self, block: Block<P>, mesh: &Mesh<P>) {
        let space = self.space;
        for mut cells in block.rows(mesh) {
            let mut run = space.starts[cells.start]..space.starts[cells.end];
            while mesh.has_extras
                && let Some(cell) = space.first_marked(&cells)
            {
                cells.start = cell + 1;
                match space.marked_extra(cell) {
                    Extra::Loose(first) => {
                        space.chain(first).for_each(|it| self.add_each(it..it + 1))
                    }
                    Extra::Mesh(finer) => {
                        self.add_each(run.start..space.starts[cell]);
                        self.add_mesh(finer, block.reach);
                        run.start = space.starts[cell + 1];
                    }
                }
            }
            if mesh.is_pile && M::IGNORES_RADII {
                self.add_first_of(run);
            } else {
                self.add_each(run);
            }
        }
    }

    fn add_each(&mut self, slots: Range<u32>) {
        slots.for_each(|slot| self.add_first_of(slot..slot + 1));
    }
}

impl<P: Point, M: Measure<P>> Iterator for Outward<'_, P, M> {
    type Item = (u32, f64);

    fn next(&mut self) -> Option<(u32, f64)> {
        loop {
            let Reverse(step) = self.queue.pop()?;
            if step.entity.is_some() {
                self.add_first_of(step.number + 1..step.pile_end);
                return Some((step.number, f64::from_bits(step.measure)));
            }
            self.open(self.blocks[step.number as usize]);
        }
    }
}

/// Bits that sort as the measure does.
#[inline]
pub(super) fn bits(measure: impl Into<f64>) -> u64 {
    measure.into().abs().to_bits()
}
