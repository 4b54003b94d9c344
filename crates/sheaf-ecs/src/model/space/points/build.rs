//! Sorting all points into meshes that suit them.

use super::mesh::{Bounds, Mesh};
use super::within::LANES;
use super::{Ball, CROWD, Layer, MESH_BIT, Space, class_of};
use crate::base::entity::Entity;
use crate::model::space::point::{Coordinate, Point};
use crate::model::space::structure::{HIDDEN, NOWHERE};

const POINTS_PER_CELL: f64 = 1.5;
/// Clustered points get up to this many times as many cells, since finer meshes slow a search down.
const MOST_REFINEMENT: f64 = 8.0;
/// The most meshes that lie within one another.
const MOST_DEPTH: u32 = 24;

/// A point that is being sorted.
#[derive(Clone, Copy)]
struct Item<P> {
    centre: P,
    /// Its position in the lists that the build was given.
    number: u32,
}

/// What the meshes of one build share.
struct Sorter<'a, P> {
    entities: &'a [Entity],
    /// The cell of each item of the mesh that is being filled.
    cells: Vec<u32>,
    unsorted: Vec<Item<P>>,
}

impl<P: Point> Space<P> {
    pub(super) fn build(&mut self, entities: &[Entity], balls: &[Ball<P>], slots: &mut [u32]) {
        let mut items = Vec::with_capacity(balls.len());
        for ((ball, slot), number) in balls.iter().zip(&mut *slots).zip(0..) {
            match self.periods.reduce(ball.centre) {
                _ if *slot == HIDDEN => {}
                Some(centre) => items.push(Item { centre, number }),
                None => *slot = NOWHERE,
            }
        }
        if self.entities.capacity() > 4 * items.len() + 1024 {
            *self = Self::new(self.periods, self.has_radii);
        }
        self.starts.clear();
        self.marks.clear();
        self.links.clear();
        self.meshes.clear();
        self.layers.clear();
        self.len = items.len();
        self.wear = 0;

        let mut sorter = Sorter { entities, cells: Vec::new(), unsorted: Vec::new() };
        let radius = |item: &Item<P>| balls[item.number as usize].proper_radius();
        let mut start = 0;
        for (class, reach, len) in self.sort_into_layers(&mut items, radius) {
            let mesh = self.fill_mesh(&mut items[start..][..len], start as u32, 0, &mut sorter);
            self.layers.push(Layer { class, reach, mesh });
            start += len;
        }

        // A search reads whole vectors, so it may read this far past the last run.
        self.resize_slots(items.len() + LANES);
        for axis in 0..P::AXES {
            let coordinates = self.coordinates[axis].iter_mut();
            coordinates.zip(&items).for_each(|(own, item)| *own = item.centre[axis]);
        }
        self.coordinates[0][items.len()..].fill(Coordinate::NAN);
        self.radii.iter_mut().zip(&items).for_each(|(own, item)| *own = radius(item));
        for ((entity, item), slot) in self.entities.iter_mut().zip(&items).zip(0..) {
            *entity = entities[item.number as usize];
            slots[item.number as usize] = slot;
        }
    }

    /// Groups the items by the class of their radius. Returns each group's class, reach and length.
    fn sort_into_layers(
        &mut self,
        items: &mut Vec<Item<P>>,
        radius: impl Fn(&Item<P>) -> P::Coordinate,
    ) -> Vec<(u32, P::Coordinate, usize)> {
        if items.is_empty() {
            return Vec::new();
        }
        if !self.has_radii {
            return vec![(0, Coordinate::ZERO, items.len())];
        }
        // The smaller half shares one layer, as a search pays for each.
        let mut classes: Vec<_> = items.iter().map(|item| class_of(radius(item))).collect();
        self.lowest_class = *classes.select_nth_unstable(items.len() / 2).1;
        let mut rest = std::mem::take(items);
        let mut layers = Vec::new();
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

    /// Makes a mesh for items that will have the slots from `first_slot` on, and sorts them by its
    /// cells. Returns its number.
    fn fill_mesh(
        &mut self,
        items: &mut [Item<P>],
        first_slot: u32,
        depth: u32,
        sorter: &mut Sorter<'_, P>,
    ) -> u32 {
        let mut bounds = Bounds::empty();
        items.iter().for_each(|item| bounds.include(item.centre));
        let bulk = bounds.trimmed(items.len(), |position| items[position].centre);
        let cells = items.len() as f64 / POINTS_PER_CELL;
        let mut number = self.count_into(Mesh::new(bounds, bulk, cells), items, &mut sorter.cells);
        let first_cell = self.meshes[number].first_cell;

        // This is how many others the average point shares its cell with.
        let squares = self.starts[first_cell..].iter().map(|count| u64::from(*count).pow(2));
        let crowding = squares.sum::<u64>() as f64 / items.len() as f64 - 1.0;
        if (4.0 * POINTS_PER_CELL..MOST_REFINEMENT * CROWD as f64).contains(&crowding) {
            let finer = cells * (crowding / POINTS_PER_CELL).min(MOST_REFINEMENT);
            self.meshes.pop();
            self.starts.truncate(first_cell);
            number = self.count_into(Mesh::new(bounds, bulk, finer), items, &mut sorter.cells);
        }

        // Each entry becomes its cell's end, and counts down to its start as the cell is filled.
        let starts = &mut self.starts[first_cell..];
        let mut crowded = Vec::new();
        let mut end = first_slot;
        for (cell, count) in starts.iter_mut().enumerate() {
            if *count as usize > CROWD {
                crowded.push(first_cell + cell);
            }
            end += std::mem::replace(count, end + *count);
        }
        items.clone_into(&mut sorter.unsorted);
        for (item, cell) in sorter.unsorted.iter().zip(&sorter.cells) {
            let start = &mut starts[*cell as usize];
            *start -= 1;
            items[(*start - first_slot) as usize] = *item;
        }

        if bounds.low == bounds.high && items.len() > CROWD {
            self.meshes[number].is_pile = true;
            items.sort_unstable_by_key(|item| sorter.entities[item.number as usize]);
        } else if depth < MOST_DEPTH {
            for cell in crowded {
                let start = self.starts[cell];
                let run =
                    (start - first_slot) as usize..(self.starts[cell + 1] - first_slot) as usize;
                let finer = self.fill_mesh(&mut items[run], start, depth + 1, sorter);
                self.set_extra(number, cell, MESH_BIT + finer);
            }
        }
        number as u32
    }

    /// Adds a mesh, lists each item's cell, and counts each cell's items in its entry of `starts`.
    fn count_into(&mut self, mesh: Mesh<P>, items: &[Item<P>], cells: &mut Vec<u32>) -> usize {
        cells.clear();
        cells.extend(items.iter().map(|item| mesh.cell_of(item.centre)));
        let number = self.add_mesh(mesh);
        let counts = &mut self.starts[self.meshes[number].first_cell..];
        cells.iter().for_each(|cell| counts[*cell as usize] += 1);
        number
    }
}
