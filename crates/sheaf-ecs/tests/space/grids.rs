//! A grid gives what brute force gives, whatever has happened to the world.

use std::collections::{BTreeMap, BTreeSet};

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;
use sheaf_ecs::space::Occupancy;

use crate::stories::{Subject, tell};
use crate::{Cell, Dice, list, seeds};

#[derive(Clone, Copy)]
struct Board<const D: usize> {
    size: [i32; D],
    wraps: bool,
}

impl<const D: usize> Board<D> {
    fn cell(self, dice: &mut Dice) -> [i32; D] {
        self.size.map(|side| match dice.below(60) {
            0 => dice.pick(&[i32::MIN, i32::MAX, -1, side, 3 * side + 1]),
            _ => dice.below(side as usize) as i32,
        })
    }

    fn wrap(self, cell: [i64; D]) -> Option<[i32; D]> {
        let inside: [i64; D] =
            std::array::from_fn(|axis| cell[axis].rem_euclid(self.size[axis].into()));
        (self.wraps || inside == cell).then(|| inside.map(|it| it as i32))
    }

    fn cells_within(self, centre: [i32; D], radius: u32) -> Vec<[i32; D]> {
        let side = 2 * i64::from(radius) + 1;
        let cells = (0..side.pow(D as u32)).filter_map(|number| {
            let step = |axis: usize| number / side.pow(axis as u32) % side - i64::from(radius);
            self.wrap(std::array::from_fn(|axis| i64::from(centre[axis]) + step(axis)))
        });
        let mut seen = BTreeSet::new();
        cells.filter(|cell| seen.insert(*cell)).collect()
    }

    fn check(self, grid: &Occupancy<D>, all: &[(Entity, [i32; D])], dice: &mut Dice) {
        let mut occupants = BTreeMap::<_, BTreeSet<_>>::new();
        for (entity, cell) in all {
            if let Some(cell) = self.wrap(cell.map(i64::from)) {
                occupants.entry(cell).or_default().insert(*entity);
            }
        }
        assert_eq!(grid.len(), occupants.values().map(BTreeSet::len).sum::<usize>());
        let at = |cell: &[i32; D]| occupants.get(cell).into_iter().flatten();
        for _ in 0..3 {
            let centre = self.cell(dice);
            let own = self.wrap(centre.map(i64::from));
            let radius = dice.pick(&[0, 1, 1, 2, 5]);
            let cells = self.cells_within(centre, radius);
            assert_eq!(grid.at(centre), list(own.iter().flat_map(at)));
            assert_eq!(Vec::from_iter(grid.cells_within(centre, radius)), cells);
            assert_eq!(list(grid.within(centre, radius)), list(cells.iter().flat_map(at)));
            let others = cells.iter().filter(|cell| Some(**cell) != own);
            assert_eq!(list(grid.neighbours(centre, radius)), list(others.flat_map(at)));
        }
        assert_eq!(grid.within([0; D], u32::MAX).count(), grid.len());
        match grid.random_empty(dice) {
            Some(cell) => assert!(grid.wrap(cell) == cell && !occupants.contains_key(&cell)),
            None => assert_eq!(occupants.len() as i32, self.size.iter().product::<i32>()),
        }
    }
}

macro_rules! stories {
    ($test:ident: $axes:literal ($($storage:tt)*)) => {
        #[test]
        fn $test() {
            #[derive(Component, Data, Clone, Copy)]
            #[component($($storage)*)]
            struct Place {
                cell: [i32; $axes],
                age: u8,
            }

            struct Cells(Board<$axes>);

            fn all(world: &World) -> Vec<(Entity, [i32; $axes])> {
                let all = world.query::<(Entity, &Place)>().with::<Option<Disabled>>();
                all.iter().map(|(entity, place)| (entity, place.cell)).collect()
            }

            impl Subject for Cells {
                type Place = Place;

                fn world(&self) -> World {
                    let mut world = World::new();
                    world.register::<Place>().unwrap();
                    let grid = world.define_grid(self.0.size, |place: &Place| place.cell);
                    if self.0.wraps { grid.wrapping() } else { grid }.register().unwrap();
                    world
                }

                fn place(&self, dice: &mut Dice) -> Place {
                    Place { cell: self.0.cell(dice), age: 0 }
                }

                fn nudge(&self, place: &Place, dice: &mut Dice) -> Place {
                    let cell = place.cell.map(|it| it.saturating_add(dice.pick(&[-1, 0, 0, 1])));
                    Place { cell, age: place.age.wrapping_add(1) }
                }

                fn move_singly(&self, world: &mut World, entities: &[Entity], dice: &mut Dice) {
                    let mut all = all(world);
                    let mut grid = world.grid_mut::<Place, $axes>().unwrap();
                    for entity in entities {
                        let position = all.iter().position(|one| one.0 == *entity);
                        let place = self.place(dice);
                        if dice.below(8) == 0 {
                            assert_eq!(grid.hide(entity), position.is_some());
                            position.map(|position| all.remove(position));
                        } else if grid.set(entity, place).is_ok() && let Some(position) = position {
                            all[position].1 = place.cell;
                        }
                        if dice.below(entities.len()) < 3 {
                            self.0.check(&grid, &all, dice);
                        }
                    }
                }

                fn check(&self, world: &World, dice: &mut Dice) {
                    self.0.check(&world.grid::<Place, $axes>().unwrap(), &all(world), dice);
                }
            }

            for seed in seeds(16) {
                let dice = &mut Dice(seed);
                let size = [0; _].map(|_| dice.pick(&[1, 2, 5, 9, 40]));
                tell(&Cells(Board { size, wraps: seed % 2 == 0 }), dice);
            }
        }
    };
}

stories!(cells_in_a_plane: 2 ());
stories!(soa_cells_in_space: 3 (soa));
stories!(sparse_cells: 2 (sparse));

fn world_with_grid(size: [i32; 2]) -> World {
    let mut world = World::new();
    world.add_grid(size, |cell: &Cell| cell.0).unwrap();
    world
}

fn assert_even(counts: BTreeMap<[i32; 2], usize>, cells: usize) {
    let mean = counts.values().sum::<usize>() / cells;
    assert_eq!(counts.len(), cells);
    assert!(counts.values().all(|count| count.abs_diff(mean) < mean / 4), "{counts:?}");
}

fn tally(mut draw: impl FnMut() -> [i32; 2]) -> BTreeMap<[i32; 2], usize> {
    let mut counts = BTreeMap::new();
    (0..3000).for_each(|_| *counts.entry(draw()).or_default() += 1);
    counts
}

#[test]
fn empty_cells_are_drawn_evenly_and_by_the_state_alone() {
    for size in [[3, 4], [60, 50]] {
        let dice = &mut Dice(1);
        let mut world = world_with_grid(size);
        let all = (0..size[0] * size[1]).map(|_| Cell([-1, -1]));
        let entities: Vec<_> = world.spawn_batch(all).collect();
        let mut grid = world.grid_mut::<Cell, 2>().unwrap();
        for entity in &entities {
            grid.set(entity, Cell(grid.random_empty(dice).unwrap())).unwrap();
        }
        assert_eq!(grid.random_empty(dice), None);
        drop(grid);
        entities[..5].iter().for_each(|entity| world.despawn(entity).unwrap());

        let fork = world.snapshot().unwrap().fork();
        let [moved, built] = [&world, &fork].map(|world| {
            let grid = world.grid::<Cell, 2>().unwrap();
            let mut dice = Dice(2);
            tally(|| grid.random_empty(&mut dice).unwrap())
        });
        assert_eq!(moved, built);
        assert_even(moved, 5);
    }
}

#[test]
fn a_random_neighbour_is_any_cell_that_touches() {
    let dice = &mut Dice(1);
    for (size, wraps, cell, neighbours) in [
        ([5, 5], false, [2, 2], 8),
        ([5, 5], false, [0, 4], 3),
        ([5, 5], true, [0, 4], 8),
        ([2, 2], true, [0, 0], 3),
        ([2, 3], true, [0, 0], 5),
        ([1, 9], true, [0, 0], 2),
    ] {
        let mut world = World::new();
        let grid = world.define_grid(size, |cell: &Cell| cell.0);
        if wraps { grid.wrapping() } else { grid }.register().unwrap();
        let grid = world.grid::<Cell, 2>().unwrap();
        let counts = tally(|| grid.random_neighbour(cell, dice));
        let around = grid.cells_within(cell, 1).filter(|other| *other != cell);
        assert_eq!(BTreeSet::from_iter(counts.keys().copied()), BTreeSet::from_iter(around));
        assert_even(counts, neighbours);
    }
    let world = world_with_grid([1, 1]);
    assert_eq!(world.grid::<Cell, 2>().unwrap().random_neighbour([0, 0], dice), [0, 0]);
}

#[test]
fn a_detached_grid_takes_births_and_deaths() {
    let mut world = world_with_grid([4, 4]);
    let [a, b] = [[0, 0], [1, 1]].map(|cell| world.spawn(Cell(cell)));
    let mut copy = world.grid::<Cell, 2>().unwrap().detach();
    let c = world.spawn(());
    copy.set(c, [1, 1]);
    copy.set(a, [1, 1]);
    copy.set(Entity::DANGLING, [3, 3]);
    assert!(copy.remove(b));
    assert_eq!((copy.at([1, 1]), copy.at([3, 3])), (&[a, c][..], &[][..]));
    assert_eq!(world.grid::<Cell, 2>().unwrap().at([1, 1]), [b]);
}

#[test]
fn mistakes_are_errors_that_name_the_grid() {
    let mut world = world_with_grid([4, 4]);
    let missing = world.grid::<Cell, 3>().unwrap_err().to_string();
    assert!(missing.contains("no grid of `Cell` in 3 dimensions"), "{missing}");
    let stranger = world.spawn(());
    let moved = world.grid_mut::<Cell, 2>().unwrap().set(stranger, Cell([0, 0]));
    assert!(matches!(moved, Err(Error::MissingComponent { .. })));
    let again = world.add_grid([5, 5], |cell: &Cell| cell.0);
    assert!(matches!(again, Err(Error::SpatialIndexExists { .. })));
    assert!(world.remove_grid::<Cell, 2>());
    for size in [[0, 4], [-2, -2], [i32::MAX, i32::MAX]] {
        let added = world.add_grid(size, |cell: &Cell| cell.0);
        assert!(matches!(added, Err(Error::InvalidSpace { .. })));
    }
}
