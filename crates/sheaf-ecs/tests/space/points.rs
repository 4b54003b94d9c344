//! A spatial index gives what brute force gives, whatever has happened to the world.

use std::time::Duration;

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

use crate::oracle::{Flat32, Flat64, Solid32, Solid64, Spread};
use crate::stories::{Subject, tell};
use crate::{Dice, Position, list, seeds, world_of_points};

const RADII: [f64; 10] = [0.0, 0.0, 0.01, 0.5, 0.7, 2.0, 4.0, 60.0, -1.0, f64::NAN];

/// Tests an index of a component that is stored as `$storage`. Its radii are in `$radius`, which is
/// the position's component or one that is stored as `$apart`.
macro_rules! stories {
    ($test:ident: $oracle:ident [$float:ident; $axes:literal], ($($storage:tt)*),
        radii $has_radii:literal in $radius:ident ($($apart:tt)*)) => {
        #[test]
        fn $test() {
            type Point = [$float; $axes];

            #[derive(Component, Data, Clone, Copy)]
            #[component($($storage)*)]
            struct Place {
                x: $float,
                y: $float,
                z: $float,
                radius: $float,
            }

            #[derive(Component, Data, Clone, Copy)]
            #[component($($apart)*)]
            struct Body {
                radius: $float,
            }

            fn point(place: &Place) -> Point {
                std::array::from_fn(|axis| [place.x, place.y, place.z][axis])
            }

            struct Points(Point, Spread);

            impl Points {
                fn oracle(&self, world: &World) -> $oracle {
                    let all = world.query::<(Entity, &Place, Option<&$radius>)>().with::<Option<Disabled>>();
                    let balls = all.iter().map(|(entity, place, radius)| {
                        let radius = radius.filter(|_| $has_radii).map_or(0.0, |it| it.radius);
                        (entity, point(&place), radius)
                    });
                    $oracle { size: self.0, spread: self.1, balls: balls.collect() }
                }
            }

            impl Subject for Points {
                type Place = Place;

                fn world(&self) -> World {
                    let mut world = World::new();
                    world.register::<(Place, Body)>().unwrap();
                    let index = world.define_spatial_index(point).wrapping(self.0);
                    match $has_radii {
                        true => index.radius(|it: &$radius| it.radius).register().unwrap(),
                        false => index.register().unwrap(),
                    }
                    world
                }

                fn place(&self, dice: &mut Dice) -> Place {
                    let [x, y, z] = self.1.point(dice).map(|it| it as $float);
                    Place { x, y, z, radius: dice.pick(&RADII) as $float }
                }

                fn nudge(&self, place: &Place, dice: &mut Dice) -> Place {
                    let mut step = || dice.pick(&[0.0, 0.0, 1e-3, -0.2, 4.0, -4.0]);
                    Place { x: place.x + step(), y: place.y + step(), z: place.z + step(), ..*place }
                }

                fn decorate(&self, world: &mut World, entity: Entity, dice: &mut Dice) {
                    let radius = dice.pick(&RADII) as $float;
                    match dice.below(4) {
                        0 => _ = world.remove::<Body>(entity),
                        1 => _ = world.query_mut::<&mut Body>().for_each(|it| it.radius += radius.max(0.0) / 8.0),
                        _ => world.insert(entity, Body { radius }).unwrap(),
                    }
                }

                fn move_singly(&self, world: &mut World, entities: &[Entity], dice: &mut Dice) {
                    let mut oracle = self.oracle(world);
                    oracle.balls.retain(|ball| !ball.0.is_transient());
                    let mut work = (Points(self.0, self.1), entities.to_vec(), dice.clone());
                    let system = move |mut space: SpatialIndexMut<Place, Point, $radius>| {
                        let (subject, entities, dice) = &mut work;
                        let mut copy = None;
                        for entity in entities.iter() {
                            let ball = oracle.balls.iter().position(|ball| ball.0 == *entity);
                            assert_eq!(space.contains(entity), ball.is_some());
                            if dice.below(8) == 0 {
                                assert_eq!(space.hide(entity), ball.is_some());
                                ball.map(|ball| oracle.balls.remove(ball));
                            } else if let Ok(old) = space.get(entity).map(|old| *old) {
                                let mut new = subject.nudge(&old, dice);
                                if dice.below(2) == 0 {
                                    new = subject.place(dice);
                                }
                                space.set(entity, new).unwrap();
                                copy = Some((*entity, new.x.to_bits()));
                                if let Some(ball) = ball {
                                    oracle.balls[ball].1 = point(&new);
                                    if $has_radii && stringify!($radius) == "Place" {
                                        oracle.balls[ball].2 = new.radius;
                                    }
                                }
                            }
                            if dice.below(entities.len()) < 2 {
                                oracle.check(&space, dice);
                            }
                        }
                        assert!(copy.is_none_or(|(one, x)| space.get(one).unwrap().x.to_bits() == x));
                    };
                    Schedule::new().add(Phase::Update, system).run(world, Duration::ZERO).unwrap();
                }

                fn check(&self, world: &World, dice: &mut Dice) {
                    let space = world.spatial_index_with_radii::<Place, Point, $radius>().unwrap();
                    self.oracle(world).check(&space, dice);
                }
            }

            for seed in seeds(14) {
                let dice = &mut Dice(seed ^ (stringify!($test).len() as u64) << 32);
                let size = match seed % 2 {
                    0 => [$float::INFINITY; _],
                    _ => [0.0; _].map(|_| dice.pick(&[100.0, 100.0, 64.0, $float::INFINITY])),
                };
                tell(&Points(size, Spread::ALL[seed as usize % Spread::ALL.len()]), dice);
            }
        }
    };
}

stories!(points_in_a_plane: Flat32 [f32; 2], (), radii false in Place ());
stories!(soa_points_in_space: Solid64 [f64; 3], (soa), radii false in Place ());
stories!(sparse_circles: Flat64 [f64; 2], (sparse), radii true in Place ());
stories!(balls_whose_radii_lie_beside_them: Solid32 [f32; 3], (tracked), radii true in Body (soa));
stories!(circles_with_sparse_radii: Flat32 [f32; 2], (), radii true in Body (sparse));
stories!(sparse_circles_whose_radii_are_in_tables: Flat64 [f64; 2], (sparse), radii true in Body ());

#[test]
fn a_detached_copy_follows_its_owner_and_not_the_world() {
    for seed in seeds(7) {
        let dice = &mut Dice(seed);
        let spread = Spread::ALL[seed as usize % Spread::ALL.len()];
        let mut world = world_of_points();
        let mut balls = Vec::new();
        for _ in 0..100 {
            let point = Flat32::point(spread, dice);
            balls.push((world.spawn(Position(point)), point, 0.0));
        }
        let mut copy = world.spatial_index::<Position, [f32; 2]>().unwrap().detach();
        let mut oracle = Flat32 { size: [f32::INFINITY; 2], spread, balls };
        world.clear();
        for step in 0..600 {
            let (mut entity, ..) = oracle.balls.swap_remove(dice.below(oracle.balls.len()));
            if step % 3 == 0 {
                assert!(copy.remove(entity) && !copy.remove(entity));
                entity = Entity::from_bits(1 << 32 | (1000 + step)).unwrap();
            }
            let point = Flat32::point(spread, dice);
            copy.set(entity, point);
            oracle.balls.push((entity, point, 0.0));
            if step % 40 == 0 {
                oracle.check(&copy, dice);
            }
        }
    }
}

#[test]
fn the_radius_is_included_and_ties_go_by_handle() {
    let mut world = world_of_points();
    let points = [[3.0, 4.0], [-5.0, 0.0], [0.0, 1.0], [5.0, 0.01]];
    let [a, b, c, _] = points.map(|point| world.spawn(Position(point)));
    let space = world.spatial_index::<Position, [f32; 2]>().unwrap();
    assert_eq!(list(space.within([0.0, 0.0], 5.0)), [a, b, c]);
    assert_eq!(list(space.nearest([0.0, 0.0], 3)), [c, a, b]);
    assert_eq!(space.nearest([0.0, 0.0], usize::MAX).len(), 4);
    assert_eq!(list(space.in_box([f32::NEG_INFINITY, 0.0], [3.0, f32::INFINITY])), [a, b, c]);
    assert_eq!(list(space.ray(Ray::new([9.0, 0.0], [-2.0, 0.0]))), [b]);
}

#[test]
fn a_search_that_makes_no_sense_finds_nothing() {
    let mut world = world_of_points();
    world.spawn(Position([0.0, 0.0]));
    let space = world.spatial_index::<Position, [f32; 2]>().unwrap();
    let here = [0.0, 0.0];
    for bad in [-1.0, f32::NAN] {
        assert_eq!(space.within(here, bad).len() + space.pairs(bad).count(), 0);
        assert_eq!(space.in_box(here, [bad, 1.0]).len(), 0);
        assert_eq!(space.ray(Ray::new(here, [1.0, 0.0]).length(bad)).count(), 0);
        assert_eq!(space.ray(Ray::new(here, [1.0, 0.0]).radius(bad)).count(), 0);
    }
    for direction in [here, [f32::NAN, 1.0], [f32::INFINITY, 1.0]] {
        assert_eq!(space.ray(Ray::new(here, direction)).count(), 0);
    }
}

#[test]
fn mistakes_are_errors_that_name_the_index() {
    let mut world = world_of_points();
    let missing = world.spatial_index::<Position, [f64; 2]>().unwrap_err().to_string();
    assert!(missing.contains("no spatial index of `Position` by `[f64; 2]`"), "{missing}");
    let again = world.add_spatial_index(|position: &Position| position.0);
    assert!(matches!(again, Err(Error::SpatialIndexExists { .. })));
    assert!(world.remove_spatial_index::<Position, [f32; 2], Position>());
    for size in [0.0, -1.0, f32::NAN] {
        let index = world.define_spatial_index(|it: &Position| it.0).wrapping([1.0, size]);
        assert!(matches!(index.register(), Err(Error::InvalidSpace { .. })));
    }
    assert!(world.spatial_index_mut::<Position, [f32; 2]>().is_err());
}

#[test]
fn an_index_is_right_after_a_panic_or_a_leak() {
    let mut world = World::new();
    let checked = |position: &Position| position.0.map(|it| if it < 0.0 { panic!() } else { it });
    world.add_spatial_index(checked).unwrap();
    let [a, b] = [1.0, 2.0].map(|x| world.spawn(Position([x, 0.0])));
    let all = |world: &World| {
        list(world.spatial_index::<Position, [f32; 2]>().unwrap().nearest([0.0, 0.0], 9))
    };
    assert_eq!(all(&world), [a, b]);
    world.insert(a, Position([-1.0, 0.0])).unwrap();
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| all(&world))).is_err());
    world.insert(a, Position([3.0, 0.0])).unwrap();
    assert_eq!(all(&world), [b, a]);

    let mut space = world.spatial_index_mut::<Position, [f32; 2]>().unwrap();
    space.set(b, Position([4.0, 0.0])).unwrap();
    space.hide(a);
    std::mem::forget(space);
    assert_eq!(all(&world), [a, b]);
}

#[test]
fn any_number_of_results_is_in_order_whatever_the_indexes() {
    for has_far_index in [false, true] {
        let dice = &mut Dice(1);
        let mut world = world_of_points();
        let mut expected = Vec::new();
        if has_far_index {
            expected.push(Entity::from_bits(1 << 32 | 0x0100_0002).unwrap());
            world.spawn_at(expected[0], Position([0.0, 0.0])).unwrap();
        }
        for _ in 0..150 {
            let position = Position([(); 2].map(|()| dice.between(-1.0, 1.0) as f32));
            expected.push(world.spawn((position, (dice.below(4) == 0).then_some(Transient))));
            expected.sort_by_key(|entity| entity.index());
            let space = world.spatial_index::<Position, [f32; 2]>().unwrap();
            assert_eq!(list(space.within([0.0, 0.0], 2.0)), expected);
        }
    }
}
