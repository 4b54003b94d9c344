//! Searches for neighbours through a spatial index.

use bench_harness::workload::neighbours::{
    Centres, Neighbourhood, Point, advance, few_move, neighbours, tally,
};
use bench_harness::{Contender, Work};
use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Position(Point);

pub fn contenders() -> Vec<Contender> {
    let mut all = neighbours::<Points<false>>("sheaf").to_vec();
    all.push(Contender::new(Work::FewMove, "sheaf", few_move::<Points<false>>));
    all.push(Contender::new(Work::FewMove, "sheaf/set", few_move::<Points<true>>));
    all
}

/// A point's number is its entity's index. If `SETS`, single points are moved through the index.
struct Points<const SETS: bool> {
    world: World,
    entities: Vec<Entity>,
    radius: f32,
    found: Vec<u32>,
}

impl<const SETS: bool> Neighbourhood for Points<SETS> {
    fn new(points: &[Point], _: f32, radius: f32) -> Self {
        let mut world = World::new();
        let entities = world.spawn_batch(points.iter().copied().map(Position)).collect();
        world.add_spatial_index(|position: &Position| position.0).unwrap();
        Self { world, entities, radius, found: Vec::new() }
    }

    fn move_all(&mut self, velocities: &[Point], dt: f32) {
        let mut velocities = velocities.iter();
        self.world.query_mut::<&mut Position>().for_each_chunk(|positions| {
            let both = positions.iter_mut().zip(&mut velocities);
            both.for_each(|(position, velocity)| advance(&mut position.0, *velocity, dt));
        });
    }

    fn move_some(&mut self, steps: &[(u32, Point)]) {
        let steps = steps.iter().map(|(number, step)| (self.entities[*number as usize], *step));
        if SETS {
            let mut space = self.world.spatial_index_mut::<Position, Point>().unwrap();
            for (entity, step) in steps {
                let mut point = space.get(entity).unwrap().0;
                advance(&mut point, step, 1.0);
                space.set(entity, Position(point)).unwrap();
            }
        } else {
            for (entity, step) in steps {
                advance(&mut self.world.get_mut::<Position>(entity).unwrap().0, step, 1.0);
            }
        }
    }

    fn search(&mut self, centres: Centres<'_>, tallies: &mut [u32]) {
        let space = self.world.spatial_index::<Position, Point>().unwrap();
        self.found.resize(space.len(), 0);
        let found = &mut self.found[..];
        let mut tallies = tallies.iter_mut();
        let mut search = |centre: Point| {
            let mut count = 0;
            space.within(centre, self.radius).for_each(|near| {
                found[count] = near.entity.index();
                count += 1;
            });
            *tallies.next().unwrap() = tally(&found[..count]);
        };
        match centres {
            Centres::EachPoint => self.world.query::<&Position>().for_each(|at| search(at.0)),
            Centres::These(centres) => centres.iter().copied().for_each(search),
        }
    }
}
