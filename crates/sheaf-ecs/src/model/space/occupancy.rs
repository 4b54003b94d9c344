//! Who is in each cell of a grid.

use std::fmt;
use std::iter::FusedIterator;

use rand_core::Rng;
use smallvec::{SmallVec, smallvec};

use super::chance::take_below;
use super::found::Found;
use super::lattice::Lattice;
use super::structure::{HIDDEN, NOWHERE, Structure};
use crate::base::entity::Entity;

/// No entity has this generation, so a cell uses it to give the number of its crowd.
const CROWD_GENERATION: u32 = u32::MAX;
/// The cells that are counted together, so that the last empty ones can be found.
const BLOCK: usize = 1024;

/// The searches of a [`Grid`](super::Grid), which dereferences to this.
///
/// Results and their order depend only on the entities and their cells. In a grid that does not
/// wrap, an entity that is outside is in no cell.
#[derive(Clone)]
pub struct Occupancy<const D: usize = 2> {
    lattice: Lattice<D>,
    /// Each cell's only entity, or else a handle that stands for its crowd.
    cells: Vec<Option<Entity>>,
    /// The entities of the cells that have several, each in order.
    crowds: Vec<SmallVec<[Entity; 4]>>,
    unused_crowds: Vec<u32>,
    /// How many cells of each block are occupied.
    occupied_by_block: Vec<u32>,
    occupied: usize,
    len: usize,
    /// How many entities have been shifted within crowds since the last rebuild.
    shifted: usize,
}

/// The entities that [`Occupancy::within`] or [`Occupancy::neighbours`] found. It does not borrow
/// the grid.
#[derive(Clone)]
#[must_use]
pub struct Occupants {
    entities: Found<Option<Entity>, 32>,
    next: usize,
}

#[inline(always)]
fn crowd_of(content: Option<Entity>) -> Option<usize> {
    content.filter(|it| it.generation() == CROWD_GENERATION).map(|it| it.index() as usize)
}

impl<const D: usize> Occupancy<D> {
    /// It has no cells until it is first rebuilt.
    pub(super) fn new(lattice: Lattice<D>) -> Self {
        Self {
            lattice,
            cells: Vec::new(),
            crowds: Vec::new(),
            unused_crowds: Vec::new(),
            occupied_by_block: Vec::new(),
            occupied: 0,
            len: 0,
            shifted: 0,
        }
    }

    /// How many cells there are along each axis.
    #[inline]
    pub fn size(&self) -> [i32; D] {
        self.lattice.size
    }

    /// How many entities are in a cell.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether every cell is empty.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The same cell inside a grid that wraps, or the nearest one inside a grid that does not.
    #[inline]
    pub fn wrap(&self, cell: [i32; D]) -> [i32; D] {
        self.lattice.nearest(cell)
    }

    /// The entities in a cell, sorted by handle. O(1).
    #[inline]
    pub fn at(&self, cell: [i32; D]) -> &[Entity] {
        let content = self.lattice.number(cell).and_then(|number| self.cells.get(number));
        content.map_or(&[], |content| self.occupants(content))
    }

    #[inline(always)]
    fn occupants<'a>(&'a self, content: &'a Option<Entity>) -> &'a [Entity] {
        crowd_of(*content).map_or(content.as_slice(), |crowd| &self.crowds[crowd])
    }

    /// The cells that are at most `radius` from `centre` along every axis, each once. They come row
    /// by row, from the lowest corner on.
    #[inline]
    pub fn cells_within(
        &self,
        centre: [i32; D],
        radius: u32,
    ) -> impl Iterator<Item = [i32; D]> + Clone + use<D> {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| self.lattice.span(centre, radius, axis));
        let rows = zs.positions().flat_map(move |z| ys.positions().map(move |y| (y, z)));
        let cells = rows.flat_map(move |(y, z)| xs.positions().map(move |x| [x, y, z]));
        cells.map(|cell| std::array::from_fn(|axis| cell[axis] as i32))
    }

    /// The entities [at](Self::at) each of the [`cells_within`](Self::cells_within) a radius.
    #[inline(always)]
    pub fn within(&self, centre: [i32; D], radius: u32) -> Occupants {
        let mut found = Occupants::empty();
        self.gather::<true>(centre, radius, &mut found);
        found
    }

    /// As [`within`](Self::within), without the cell in the centre.
    #[inline(always)]
    pub fn neighbours(&self, centre: [i32; D], radius: u32) -> Occupants {
        let mut found = Occupants::empty();
        self.gather::<false>(centre, radius, &mut found);
        found
    }

    #[inline(never)]
    fn gather<const CENTRE: bool>(&self, centre: [i32; D], radius: u32, found: &mut Occupants) {
        let is_done = match radius {
            1 => self.gather_square::<3, CENTRE>(centre, found),
            2 => self.gather_square::<5, CENTRE>(centre, found),
            _ => false,
        };
        if !is_done {
            let left_out = if CENTRE { None } else { self.lattice.number(centre) };
            self.gather_rows(centre, radius, left_out.unwrap_or(usize::MAX), found);
        }
        if self.len > self.occupied {
            self.open_crowds(found);
        }
    }

    /// Takes the most common searches, whose loops can be unrolled: a small square in a plane, clear of
    /// the edges. Returns false for any other.
    #[inline(always)]
    fn gather_square<const SIDE: usize, const CENTRE: bool>(
        &self,
        centre: [i32; D],
        found: &mut Occupants,
    ) -> bool {
        let radius = SIDE as i32 / 2;
        let is_clear =
            |axis: usize| (radius..self.lattice.size[axis] - radius).contains(&centre[axis]);
        if D != 2 || !(is_clear(0) && is_clear(1)) {
            return false;
        }
        let width = self.lattice.size[0] as usize;
        let corner = (centre[1] - radius) as usize * width + (centre[0] - radius) as usize;
        let spare = found.entities.spare(SIDE * SIDE);
        let mut kept = 0;
        for y in 0..SIDE {
            for (x, content) in self.cells[corner + y * width..][..SIDE].iter().enumerate() {
                if CENTRE || [x, y] != [SIDE / 2; 2] {
                    spare[kept] = *content;
                    kept += usize::from(content.is_some());
                }
            }
        }
        found.entities.keep(kept);
        true
    }

    fn gather_rows(&self, centre: [i32; D], radius: u32, left_out: usize, found: &mut Occupants) {
        let xs = self.lattice.span(centre, radius, 0);
        let ys = self.lattice.span(centre, radius, 1);
        let end = xs.side.min(xs.first + xs.count) as usize;
        let wrapped = (xs.first + xs.count) as usize - end;
        for z in self.lattice.span(centre, radius, 2).positions() {
            for y in ys.positions() {
                let row = ((z * ys.side + y) * xs.side) as usize;
                let spare = found.entities.spare(xs.count as usize);
                let mut kept = 0;
                let mut add = |first: usize, end: usize| {
                    for (content, number) in self.cells[first..end].iter().zip(first..) {
                        spare[kept] = *content;
                        kept += usize::from(content.is_some() & (number != left_out));
                    }
                };
                add(row + xs.first as usize, row + end);
                if wrapped > 0 {
                    add(row, row + wrapped);
                }
                found.entities.keep(kept);
            }
        }
    }

    /// Replaces each handle that stands for a crowd by that crowd's entities.
    #[inline]
    fn open_crowds(&self, found: &mut Occupants) {
        let len = found.entities.len();
        let contents = found.entities.as_slice().iter();
        let more = contents.map(|content| self.occupants(content).len() - 1).sum();
        if more == 0 {
            return;
        }
        found.entities.spare(more);
        found.entities.keep(more);
        let entities = found.entities.as_mut_slice();
        let mut end = entities.len();
        for position in (0..len).rev() {
            let content = entities[position];
            for entity in self.occupants(&content).iter().rev() {
                end -= 1;
                entities[end] = Some(*entity);
            }
        }
    }

    /// Any cell, each with the same chance.
    #[inline]
    pub fn random_cell(&self, rng: &mut (impl Rng + ?Sized)) -> [i32; D] {
        let mut bits = rng.next_u64();
        self.lattice.size.map(|side| take_below(&mut bits, side as usize) as i32)
    }

    /// Any empty cell, each with the same chance. `None` if there is none.
    ///
    /// It draws cells until one is empty. If few are, it draws once and counts them off.
    #[inline]
    pub fn random_empty(&self, rng: &mut (impl Rng + ?Sized)) -> Option<[i32; D]> {
        let empty = self.cells.len() - self.occupied;
        if empty <= self.cells.len() / 64 {
            return (empty > 0).then(|| self.nth_empty(take_below(&mut rng.next_u64(), empty)));
        }
        loop {
            let cell = self.random_cell(rng);
            if self.cells[self.lattice.number(cell)?].is_none() {
                return Some(cell);
            }
        }
    }

    fn nth_empty(&self, mut skipped: usize) -> [i32; D] {
        let mut start = 0;
        for occupied in &self.occupied_by_block {
            let Some(rest) = skipped.checked_sub(BLOCK - *occupied as usize) else { break };
            skipped = rest;
            start += BLOCK;
        }
        let mut empty = (start..self.cells.len()).filter(|number| self.cells[*number].is_none());
        self.lattice.cell(empty.nth(skipped).expect("the blocks count their empty cells"))
    }

    /// Any of the cells that touch `cell` at a side or a corner, each with the same chance. In a
    /// grid of one cell, it is that cell.
    #[inline]
    pub fn random_neighbour(&self, cell: [i32; D], rng: &mut (impl Rng + ?Sized)) -> [i32; D] {
        self.lattice.random_neighbour(cell, rng)
    }

    /// Adds an entity to a cell. If `SORTS` is false, the caller sorts the crowds afterwards.
    #[inline(always)]
    fn enter<const SORTS: bool>(&mut self, entity: Entity, number: usize) {
        self.len += 1;
        let content = &mut self.cells[number];
        let Some(present) = *content else {
            *content = Some(entity);
            self.occupied += 1;
            self.occupied_by_block[number / BLOCK] += 1;
            return;
        };
        if let Some(crowd) = crowd_of(*content) {
            let crowd = &mut self.crowds[crowd];
            if SORTS {
                let position = crowd.partition_point(|other| *other < entity);
                self.shifted += crowd.len() - position;
                crowd.insert(position, entity);
            } else {
                crowd.push(entity);
            }
            return;
        }
        let both = smallvec![present.min(entity), present.max(entity)];
        let crowd = self.unused_crowds.pop().unwrap_or(self.crowds.len() as u32);
        match self.crowds.get_mut(crowd as usize) {
            Some(unused) => *unused = both,
            None => self.crowds.push(both),
        }
        *content = Some(Entity::new(crowd, CROWD_GENERATION));
    }
}

/// An entity's slot is the number of its cell.
impl<const D: usize> Structure for Occupancy<D> {
    type Place = [i32; D];

    fn origin() -> [i32; D] {
        [0; D]
    }

    fn blank(&self) -> Self {
        Self::new(self.lattice)
    }

    #[inline(always)]
    fn insert(&mut self, entity: Entity, cell: [i32; D]) -> u32 {
        let Some(number) = self.lattice.number(cell) else { return NOWHERE };
        self.enter::<true>(entity, number);
        number as u32
    }

    #[inline(always)]
    fn remove(&mut self, entity: Entity, slot: u32) {
        self.len -= 1;
        let content = &mut self.cells[slot as usize];
        let Some(number) = crowd_of(*content) else {
            *content = None;
            self.occupied -= 1;
            self.occupied_by_block[slot as usize / BLOCK] -= 1;
            return;
        };
        let crowd = &mut self.crowds[number];
        let position = crowd.partition_point(|other| *other < entity);
        self.shifted += crowd.len() - position;
        crowd.remove(position);
        if let [last] = crowd[..] {
            *content = Some(last);
            self.unused_crowds.push(number as u32);
        }
    }

    #[inline(always)]
    fn relocate(&mut self, entity: Entity, slot: u32, cell: [i32; D]) -> u32 {
        self.remove(entity, slot);
        self.insert(entity, cell)
    }

    fn changes_per_rebuild(&self) -> usize {
        self.len / 2 + self.cells.len() / 32
    }

    #[inline]
    fn is_worn(&self) -> bool {
        self.shifted / 256 > self.len + self.cells.len()
    }

    fn rebuild(&mut self, entities: &[Entity], cells: &[[i32; D]], slots: &mut [u32]) {
        let count = self.lattice.size.iter().map(|side| *side as usize).product();
        self.cells.clear();
        self.cells.resize(count, None);
        self.occupied_by_block.clear();
        self.occupied_by_block.resize(count.div_ceil(BLOCK), 0);
        self.crowds.clear();
        self.unused_crowds.clear();
        self.occupied = 0;
        self.len = 0;
        self.shifted = 0;
        for ((entity, cell), slot) in entities.iter().zip(cells).zip(slots) {
            match self.lattice.number(*cell) {
                _ if *slot == HIDDEN => {}
                Some(number) => {
                    self.enter::<false>(*entity, number);
                    *slot = number as u32;
                }
                None => *slot = NOWHERE,
            }
        }
        let unsorted = self.crowds.iter_mut().filter(|crowd| crowd.len() > 2);
        unsorted.for_each(|crowd| crowd.sort_unstable());
    }
}

impl<const D: usize> fmt::Debug for Occupancy<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Occupancy");
        fields.field("size", &self.lattice.size).field("len", &self.len).finish_non_exhaustive()
    }
}

impl Occupants {
    #[inline(always)]
    fn empty() -> Self {
        Self { entities: Found::new(), next: 0 }
    }
}

impl Iterator for Occupants {
    type Item = Entity;

    #[inline(always)]
    fn next(&mut self) -> Option<Entity> {
        let entity = *self.entities.as_slice().get(self.next)?;
        self.next += 1;
        entity
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.entities.len() - self.next;
        (len, Some(len))
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Entity) -> B>(self, start: B, add: F) -> B {
        self.entities.as_slice()[self.next..].iter().flatten().copied().fold(start, add)
    }
}

impl ExactSizeIterator for Occupants {}

impl FusedIterator for Occupants {}

impl fmt::Debug for Occupants {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
