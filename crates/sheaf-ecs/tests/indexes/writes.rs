//! A value index is right after every kind of write, and reads only what was written.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::*;

#[derive(Component, Clone, Copy)]
struct Marked;

macro_rules! in_storage {
    ($module:ident $(#[$options:meta])?) => {
        mod $module {
            use super::*;

            /// Wide, so that a few hundred make several chunks.
            #[derive(Component, Clone, Copy)]
            $(#[$options])?
            struct Cell(u32, #[allow(dead_code)] [u64; 32]);

            fn cell(value: u32) -> Cell {
                Cell(value, [0; 32])
            }

            #[track_caller]
            fn check(world: &World) {
                let scan = world.query::<(Entity, &Cell)>().into_iter();
                let mut expected: Vec<_> = scan.map(|(entity, cell)| (cell.0, entity)).collect();
                expected.sort();
                let index = world.value_index::<Cell, u32>().unwrap();
                assert!(index.iter().map(|(key, entity)| (*key, entity)).eq(expected));
            }

            #[test]
            fn the_index_follows_every_kind_of_write() {
                let mut world = World::new();
                world.add_value_index(|cell: &Cell| cell.0).unwrap();
                check(&world);
                let all = list(world.spawn_batch((0..600).map(|n| cell(n % 7))));
                let writes: &[fn(&mut World, &[Entity])] = &[
                    |_, _| {},
                    |world, all| world.get_mut::<Cell>(all[100]).unwrap().0 = 20,
                    |world, all| world.get_mut::<(Cell,)>(all[200]).unwrap().0.0 = 21,
                    |world, all| world.get_many_mut::<Cell, 2>([all[0], all[599]]).unwrap()[1].0 = 22,
                    |world, all| world.query_mut::<&mut Cell>().get_mut(all[300]).unwrap().0 = 23,
                    |world, all| world.insert(all[400], cell(24)).unwrap(),
                    |world, all| world.insert(all[10], Marked).unwrap(),
                    |world, all| world.insert(all[11], (Marked, cell(25))).unwrap(),
                    |world, _| world.query_mut::<&mut Cell>().with::<Marked>().for_each(|c| c.0 += 1),
                    |world, _| world.query_mut::<&mut Cell>().for_each(|cell| cell.0 += 1),
                    |world, _| world.query_mut::<&mut Cell>().par_for_each(|cell| cell.0 *= 3),
                    |world, _| world.query_mut::<Mut<Cell>>().for_each(|mut cell| cell.0 += 1),
                    |world, _| world.query_mut::<Option<&mut Cell>>().for_each(|c| c.unwrap().0 += 1),
                    |world, _| world.query_mut::<&mut Cell>().iter_mut().nth(250).unwrap().0 = 99,
                    |world, all| world.remove::<Cell>(all[20]).unwrap(),
                    |world, all| _ = world.take::<Cell>(all[21]).unwrap(),
                    |world, all| world.insert(all[20], cell(26)).unwrap(),
                    |world, all| world.despawn(all[30]).unwrap(),
                    |world, all| {
                        world.despawn(all[31]).unwrap();
                        world.spawn(cell(27));
                    },
                    |world, all| all[450..].iter().for_each(|e| world.despawn(e).unwrap()),
                    |world, all| {
                        world.get_mut::<Cell>(all[150]).unwrap().0 = 28;
                        world.shrink_to_fit();
                        world.reserve::<Cell>(5000);
                    },
                    |world, _| {
                        world.clear();
                        world.spawn(cell(1));
                    },
                    |world, _| world.clear(),
                ];
                for write in writes {
                    write(&mut world, &all);
                    check(&world);
                }
            }

            #[test]
            fn only_written_chunks_are_read_again() {
                let mut world = World::new();
                let all = list(world.spawn_batch((0..1000).map(|n| (cell(n), Team(0)))));
                let reads = Arc::new(AtomicUsize::new(0));
                let counter = reads.clone();
                let key = move |cell: &Cell| {
                    counter.fetch_add(1, Relaxed);
                    cell.0
                };
                world.add_value_index(key).unwrap();
                let reads_to_refresh = |world: &World| {
                    check(world);
                    reads.swap(0, Relaxed)
                };
                assert_eq!(reads_to_refresh(&world), 1000);
                world.query_mut::<(&Cell, &mut Team)>().for_each(|(_, team)| team.0 += 1);
                assert_eq!(reads_to_refresh(&world), 0);
                world.get_mut::<Cell>(all[500]).unwrap().0 = 0;
                assert!((1..=64).contains(&reads_to_refresh(&world)));
                world.despawn(all[100]).unwrap();
                assert!((1..=128).contains(&reads_to_refresh(&world)));
                assert_eq!(reads_to_refresh(&world), 0);
            }
        }
    };
}

in_storage!(table);
in_storage!(tracked #[component(tracked)]);
in_storage!(soa #[component(soa)]);
in_storage!(sparse #[component(sparse)]);

#[test]
fn the_index_follows_writes_through_slices() {
    let mut world = World::new();
    world.spawn_batch((0..10_000).map(|_| Team(0)));
    world.add_value_index(|team: &Team| team.0).unwrap();
    let count = |world: &World, team| world.value_index::<Team, u32>().unwrap().get(team).count();
    assert_eq!(count(&world, 0), 10_000);
    world.query_mut::<&mut Team>().for_each_chunk(|teams| teams.fill(Team(1)));
    assert_eq!(count(&world, 1), 10_000);
    world.query_mut::<&mut Team>().par_for_each_chunk(|teams| teams.fill(Team(2)));
    assert_eq!(count(&world, 2), 10_000);
}
