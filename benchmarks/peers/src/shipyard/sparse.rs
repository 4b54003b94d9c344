//! shipyard: loops that use a component which half the entities have. All its storage is sparse.

use bench_harness::kernel::advance;
use bench_harness::workload::{half, half_marked, lookups_with};
use bench_harness::{Contender, Trial, Work};
use shipyard::{EntityId, IntoIter, View, ViewMut};

use super::{Mark, Position, Shipyard, Velocity, add_marks, sum_marks};

pub fn contenders() -> [Contender; 3] {
    let shipyard = |work, build| Contender::new(work, "shipyard", build);
    [
        shipyard(Work::SparseJoin, |n| half_marked(n, add_marks, |_| join)),
        shipyard(Work::SparseWithout, |n| half_marked(n, add_marks, |_| without)),
        shipyard(Work::SparseAlone, alone),
    ]
}

fn join(Shipyard(world): &mut Shipyard, dt: f32) {
    world.run(|mut p: ViewMut<Position>, marks: View<Mark>| {
        (&mut p, &marks).iter().for_each(|(p, mark)| p.x += mark.0 as f32 * dt);
    });
}

fn without(Shipyard(world): &mut Shipyard, dt: f32) {
    world.run(|mut p: ViewMut<Position>, v: View<Velocity>, marks: View<Mark>| {
        (&mut p, &v, !&marks).iter().for_each(|(p, v, ())| advance(p, v, dt));
    });
}

fn alone(n: usize) -> Trial {
    lookups_with(n, |world, ids| {
        add_marks(world, half(ids));
        |world: &mut Shipyard, _: &[EntityId]| sum_marks(world).into()
    })
}
