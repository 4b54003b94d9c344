//! Sorting all points into meshes that suit them.

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

use super::mesh::{Bounds, Mesh};
use super::{Ball, CROWD, Layer, MESH_BIT, PADDING, Space, class_of, has_far_index};
use crate::base::entity::Entity;
use crate::model::space::point::{Coordinate, Point};
use crate::model::space::structure::{HIDDEN, NOWHERE};

const POINTS_PER_CELL: f64 = 2.0;
/// Clustered points get up to this many times as many cells, since finer meshes slow a search down.
const MOST_REFINEMENT: f64 = 12.0;
/// The most meshes that lie within one another.
const MOST_DEPTH: u32 = 24;

/// A point that is being sorted.
#[derive(Clone, Copy)]
struct Item<P> {
    centre: P,
    /// Its position in the lists that the build was given.
    number: u32,
}

/// The memory that a build works in. It is kept, since new pages cost more than the sorting.
#[derive(Default)]
pub(super) struct Scratch<P> {
    items: Vec<Item<P>>,
    /// The cell of each item of the mesh that is being filled.
    cells: Vec<u32>,
    /// Items by slot, from which crowded cells are divided.
    sorted: Vec<Item<P>>,
    /// How many times the usual number of cells the last build would have liked for its first mesh.
    refinement: Option<f64>,
}

impl<P: Default> Clone for Scratch<P> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// What the meshes of one build share.
struct Build<'a, P: Point> {
    entities: &'a [Entity],
    balls: &'a [Ball<P>],
    slots: &'a mut [u32],
    scratch: &'a mut Scratch<P>,
}

impl<P: Point> Space<P> {
    pub(super) fn build(&mut self, entities: &[Entity], balls: &[Ball<P>], slots: &mut [u32]) {
        if self.entities.capacity() > 4 * balls.len() + 1024 {
            *self = Self::new(self.periods, self.has_radii);
        }
        let mut scratch = std::mem::take(&mut self.scratch);
        let mut items = std::mem::take(&mut scratch.items);
        items.resize(balls.len(), Item { centre: P::default(), number: 0 });
        let periods = self.periods;
        let mut len = 0;
        for ((ball, slot), number) in balls.iter().zip(&mut *slots).zip(0..) {
            match periods.reduce(ball.centre) {
                _ if *slot == HIDDEN => {}
                Some(centre) => {
                    items[len] = Item { centre, number };
                    len += 1;
                }
                None => *slot = NOWHERE,
            }
        }
        items.truncate(len);
        self.starts.clear();
        self.marks.clear();
        self.links.clear();
        self.meshes.clear();
        self.layers.clear();
        self.len = len;
        self.wear = 0;
        self.has_far_indexes = entities.iter().fold(false, |any, one| any | has_far_index(*one));
        self.resize_slots(len + PADDING);
        self.coordinates[0][len..].fill(Coordinate::NAN);

        let mut build = Build { entities, balls, slots, scratch: &mut scratch };
        let radius = |item: &Item<P>| balls[item.number as usize].proper_radius();
        let mut start = 0;
        for (class, reach, len) in self.sort_into_layers(&mut items, radius) {
            let mesh = self.fill_mesh(&mut items[start..][..len], start as u32, 0, &mut build);
            self.layers.push(Layer { class, reach, mesh });
            start += len;
        }
        self.scratch = Scratch { items, ..scratch };
    }

    /// Groups the items by the class of their radius. Returns each group's class, reach and length.
    fn sort_into_layers(
        &mut self,
        items: &mut Vec<Item<P>>,
        radius: impl Fn(&Item<P>) -> P::Coordinate,
    ) -> SmallVec<[(u32, P::Coordinate, usize); 4]> {
        if items.is_empty() {
            return SmallVec::new();
        }
        if !self.has_radii {
            return smallvec![(0, Coordinate::ZERO, items.len())];
        }
        // The smaller half shares one layer, as a search pays for each.
        let mut classes: Vec<_> = items.iter().map(|item| class_of(radius(item))).collect();
        self.lowest_class = *classes.select_nth_unstable(items.len() / 2).1;
        let mut rest = std::mem::take(items);
        let mut layers = SmallVec::new();
        let class_of = |item: &Item<P>| class_of(radius(item)).max(self.lowest_class);
        while let Some(class) = rest.iter().map(class_of).min() {
            let start = items.len();
            items.extend(rest.extract_if(.., |item| class_of(item) == class));
            let reach =
                items[start..].iter().map(&radius).fold(Coordinate::ZERO, Coordinate::at_least);
            layers.push((class, reach, items.len() - start));
        }
        layers
    }

    /// Makes a mesh for some items, gives them the slots from `first_slot` on, and returns the mesh's
    /// number.
    fn fill_mesh(
        &mut self,
        items: &mut [Item<P>],
        first_slot: u32,
        depth: u32,
        build: &mut Build<'_, P>,
    ) -> u32 {
        let mut bounds = Bounds::empty();
        items.iter().for_each(|item| bounds.include(item.centre));
        let is_pile = bounds.low == bounds.high && items.len() > CROWD;
        if is_pile {
            // A cell is filled from its end.
            items.sort_unstable_by_key(|item| Reverse(build.entities[item.number as usize]));
        }
        let bulk = bounds.trimmed(items.len(), |position| items[position].centre);
        let usual = items.len() as f64 / POINTS_PER_CELL;
        let scratch = &mut *build.scratch;
        let is_first = self.meshes.is_empty();
        let mut count = |space: &mut Self, refinement: f64| {
            let mesh = Mesh::new(bounds, bulk, usual * refinement);
            space.count(mesh, items, first_slot, &mut scratch.cells)
        };
        // Points change slowly, so what suited the last build mostly saves a second count.
        let tried = scratch.refinement.filter(|_| is_first).unwrap_or(1.0);
        let mut counted = count(self, tried);
        let wanted = match tried * counted.crowding / POINTS_PER_CELL {
            // Such dense clusters need meshes of their own anyway.
            ratio if ratio > MOST_REFINEMENT * CROWD as f64 => 1.0,
            ratio => ratio.clamp(1.0, MOST_REFINEMENT),
        };
        if wanted > 3.0 * tried {
            let coarse = self.meshes.pop().expect("a mesh was just added");
            self.starts.truncate(coarse.first_cell);
            counted = count(self, wanted);
        }
        if is_first {
            scratch.refinement = Some(wanted);
        }
        let number = self.meshes.len() - 1;
        self.meshes[number].is_pile = is_pile;
        self.scatter(items, self.meshes[number].first_cell, build);
        if counted.crowded.is_empty() || is_pile || depth == MOST_DEPTH {
            return number as u32;
        }

        let mut sorted = std::mem::take(&mut build.scratch.sorted);
        sorted.resize(items.len(), items[0]);
        for item in &*items {
            sorted[(build.slots[item.number as usize] - first_slot) as usize] = *item;
        }
        for cell in counted.crowded {
            let start = self.starts[cell];
            let run = (start - first_slot) as usize..(self.starts[cell + 1] - first_slot) as usize;
            let finer = self.fill_mesh(&mut sorted[run], start, depth + 1, build);
            self.set_extra(number, cell, MESH_BIT + finer);
        }
        build.scratch.sorted = sorted;
        number as u32
    }

    /// Adds a mesh, lists each item's cell, and puts the end of each cell's slots into `starts`.
    fn count(
        &mut self,
        mesh: Mesh<P>,
        items: &[Item<P>],
        first_slot: u32,
        cells: &mut Vec<u32>,
    ) -> Counted {
        cells.clear();
        cells.extend(items.iter().map(|item| mesh.cell_of(item.centre)));
        let number = self.add_mesh(mesh);
        let first_cell = self.meshes[number].first_cell;
        let counts = &mut self.starts[first_cell..];
        let mut pairs = 0;
        let mut crowded = Vec::new();
        for cell in &*cells {
            let count = &mut counts[*cell as usize];
            pairs += u64::from(*count);
            if *count as usize == CROWD {
                crowded.push(first_cell + *cell as usize);
            }
            *count += 1;
        }
        let mut end = first_slot;
        for count in counts {
            end += *count;
            *count = end;
        }
        Counted { crowding: 2.0 * pairs as f64 / items.len() as f64, crowded }
    }

    /// Writes the items into their slots. Each cell's entry counts down from its end to its start.
    fn scatter(&mut self, items: &[Item<P>], first_cell: usize, build: &mut Build<'_, P>) {
        let starts = &mut self.starts[first_cell..];
        let entities = &mut self.entities[..];
        let mut coordinates = self.coordinates.each_mut().map(Vec::as_mut_slice);
        let radii = &mut self.radii[..];
        let Build { entities: given, balls, .. } = *build;
        let slots = &mut *build.slots;
        for (item, cell) in items.iter().zip(&build.scratch.cells) {
            starts[*cell as usize] -= 1;
            let slot = starts[*cell as usize] as usize;
            for (axis, coordinates) in coordinates[..P::AXES].iter_mut().enumerate() {
                coordinates[slot] = item.centre[axis];
            }
            entities[slot] = given[item.number as usize];
            slots[item.number as usize] = slot as u32;
            if let Some(radius) = radii.get_mut(slot) {
                *radius = balls[item.number as usize].proper_radius();
            }
        }
    }
}

/// How the points of a mesh are spread over its cells.
struct Counted {
    /// How many others the average point shares its cell with.
    crowding: f64,
    /// The cells that need meshes of their own.
    crowded: Vec<usize>,
}
