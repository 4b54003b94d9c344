//! The three agent models. Both Sheaf's contender and the floor are the examples' own code.

use bench_harness::{Contender, Digest, Trial, Work};
use sheaf_ecs::prelude::*;

#[path = "../../../crates/sheaf-ecs/examples/schelling"]
mod schelling {
    pub mod experiment;
    pub mod model;
    pub mod plain;
}

#[path = "../../../crates/sheaf-ecs/examples/wolf_sheep"]
mod wolf_sheep {
    pub mod experiment;
    pub mod model;
    pub mod plain;
}

#[path = "../../../crates/sheaf-ecs/examples/flocking"]
pub mod flocking {
    pub mod experiment;
    pub mod model;
    pub mod plain;
}

pub fn contenders() -> Vec<Contender> {
    [schelling_contenders(), wolf_sheep_contenders(), flocking_contenders()].concat()
}

/// A pass sets a model up and runs it to its end, with the next seed.
fn runs<S: 'static>(run: impl Fn(u64) -> S + 'static, digest: fn(&S) -> Digest) -> Trial {
    let pass = move |(seed, latest): &mut (u64, Option<S>)| {
        *seed += 1;
        *latest = None;
        *latest = Some(run(*seed));
    };
    Trial::new((0, None), pass, move |(_, latest)| latest.as_ref().map(digest).unwrap_or_default())
}

fn on_sheaf(started: sheaf_ecs::Result<(World, Schedule)>, steps: u32) -> World {
    let (mut world, mut schedule) = started.unwrap();
    (0..steps).for_each(|_| schedule.step(&mut world).unwrap());
    world
}

fn on_vecs<P>(mut plain: P, step: fn(&mut P), steps: u32) -> P {
    (0..steps).for_each(|_| step(&mut plain));
    plain
}

/// How many times as long the sides are as those of the large size, at the same density.
fn stretch(agents: usize, large: usize) -> usize {
    let times = (agents / large).isqrt();
    assert_eq!(large * times * times, agents, "the size is a square multiple of {large}");
    times
}

fn schelling_contenders() -> [Contender; 2] {
    use schelling::experiment::{LARGE, SMALL, STEPS, outcome, start};
    use schelling::model::Town;
    use schelling::plain::Plain;

    fn town(households: usize) -> Town {
        if households == SMALL.households {
            return SMALL;
        }
        Town {
            households,
            side: LARGE.side * stretch(households, LARGE.households) as i32,
            ..LARGE
        }
    }
    fn digest(households: Vec<([i32; 2], u8, bool)>) -> Digest {
        let mut digest = Digest::default();
        for ([x, y], group, happy) in households {
            digest.add([x as u64, y as u64, group.into(), happy.into()]);
        }
        digest
    }
    [
        Contender::new(Work::Schelling, "sheaf", |n| {
            runs(move |seed| on_sheaf(start(town(n), seed), STEPS), |world| digest(outcome(world)))
        }),
        Contender::new(Work::Schelling, "floor", |n| {
            let run = move |seed| on_vecs(Plain::new(town(n), seed), Plain::step, STEPS);
            runs(run, |plain| digest(plain.outcome()))
        }),
    ]
}

fn wolf_sheep_contenders() -> [Contender; 2] {
    use wolf_sheep::experiment::{LARGE, Outcome, SMALL, STEPS, outcome, start};
    use wolf_sheep::model::Land;
    use wolf_sheep::plain::Plain;

    fn land(animals: usize) -> Land {
        if animals == SMALL.sheep.count + SMALL.wolves.count {
            return SMALL;
        }
        let times = stretch(animals, LARGE.sheep.count + LARGE.wolves.count);
        let mut land = LARGE;
        land.side *= times as i32;
        land.sheep.count *= times * times;
        land.wolves.count *= times * times;
        land
    }
    fn digest(outcome: Outcome) -> Digest {
        let mut digest = Digest::default();
        digest.add(outcome.grass.into_iter().map(u64::from));
        for animals in outcome.animals {
            let words = |([x, y], energy): ([i32; 2], f64)| [x as u64, y as u64, energy.to_bits()];
            digest.add(animals.into_iter().flat_map(words));
        }
        digest
    }
    [
        Contender::new(Work::WolfSheep, "sheaf", |n| {
            let run = move |seed| on_sheaf(start(land(n), seed), STEPS);
            runs(run, |world| digest(outcome(world).unwrap()))
        }),
        Contender::new(Work::WolfSheep, "floor", |n| {
            let run = move |seed| on_vecs(Plain::new(land(n), seed), Plain::step, STEPS);
            runs(run, |plain| digest(plain.outcome()))
        }),
    ]
}

fn flocking_contenders() -> [Contender; 2] {
    use flocking::experiment::{LARGE, SMALL, STEPS, outcome, start};
    use flocking::model::Sky;
    use flocking::plain::Plain;

    fn sky(birds: usize) -> Sky {
        if birds == SMALL.birds {
            return SMALL;
        }
        Sky { birds, side: LARGE.side * stretch(birds, LARGE.birds) as f64, ..LARGE }
    }
    /// The floor does not sort a bird's neighbours, so its sums are rounded differently.
    fn digest(birds: Vec<[glam::DVec2; 2]>) -> Digest {
        let mut digest = Digest::default();
        for [place, _] in birds {
            digest.add(place.to_array().map(|coordinate| (coordinate * 100.0) as u64));
        }
        digest
    }
    [
        Contender::new(Work::Flocking, "sheaf", |n| {
            runs(move |seed| on_sheaf(start(sky(n), seed), STEPS), |world| digest(outcome(world)))
        }),
        Contender::new(Work::Flocking, "floor", |n| {
            let run = move |seed| on_vecs(Plain::new(sky(n), seed), Plain::step, STEPS);
            runs(run, |plain| digest(plain.outcome()))
        }),
    ]
}
