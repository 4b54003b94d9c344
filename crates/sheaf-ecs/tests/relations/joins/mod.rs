//! Queries that follow links, and the random worlds on which they meet a brute-force oracle.

mod conflicts;
mod cost;
mod survival;
mod syntax;
mod text;
mod typed;

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRng};
use sheaf_ecs::Snapshot;
use sheaf_ecs::prelude::*;

/// Every entity has one, so that each can be told by what is read from it.
#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
struct Serial(u32);

#[derive(Component, Data, Clone, Copy)]
#[component(soa, tracked)]
struct Heat {
    level: u8,
}

#[derive(Component, Data, Clone)]
struct Red;

#[derive(Component, Data, Clone)]
#[component(sparse)]
struct Rare(u8);

/// Its links form chains and cycles.
#[derive(Relation, Data, Clone)]
#[relation(exclusive)]
struct Follows;

#[derive(Relation, Data, Clone)]
#[relation(one_to_one, symmetric)]
struct Dances;

#[derive(Relation, Data, Clone)]
#[relation(symmetric)]
struct Knows;

#[derive(Relation, Data, Clone)]
struct Likes {
    much: u8,
}

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(17);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

/// A world that changes at random.
struct Sample {
    world: World,
    dice: TestRng,
    /// One in how many entities gets each of the components, and each kind of link.
    odds: [usize; 6],
    serials: u32,
    snapshot: Option<Snapshot>,
    /// The entities whose `Heat` was written after `since`.
    heated: BTreeSet<Entity>,
    since: Tick,
}

impl Sample {
    fn new(mut dice: TestRng, size: usize) -> Self {
        let odds = [(); 6].map(|()| [1, 1, 2, 3, 40][dice.random_range(0..5)]);
        let mut world = World::new();
        world.component_id::<Serial>();
        world.component_id::<Heat>();
        world.component_id::<Red>();
        world.component_id::<Rare>();
        world.register_relation::<ChildOf>().unwrap();
        world.register_relation::<Follows>().unwrap();
        world.register_relation::<Likes>().unwrap();
        world.register_relation::<Dances>().unwrap();
        world.register_relation::<Knows>().unwrap();
        let since = world.tick();
        let heated = BTreeSet::new();
        let mut sample = Self { world, dice, odds, serials: 0, snapshot: None, heated, since };
        (0..size).for_each(|_| sample.spawn());
        sample.link(&sample.entities());
        sample.heat_some();
        sample
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.dice.random_range(0..odds) == 0
    }

    fn pick(&mut self, among: &[Entity]) -> Entity {
        among[self.dice.random_range(0..among.len())]
    }

    /// All of them, in query order.
    fn entities(&self) -> Vec<Entity> {
        self.world.tables().flat_map(|table| table.entities()).copied().collect()
    }

    fn is_enabled(&self, entity: Entity) -> bool {
        !self.world.has::<Disabled>(entity)
    }

    fn spawn(&mut self) {
        self.serials += 1;
        let level = self.dice.random_range(0..4);
        let heat = self.one_in(self.odds[0]).then_some(Heat { level });
        let red = self.one_in(self.odds[1]).then_some(Red);
        let rare = self.one_in(self.odds[2]).then_some(Rare(level));
        let disabled = self.one_in(15).then_some(Disabled);
        let transient = self.one_in(15).then_some(Transient);
        self.world.spawn((Serial(self.serials), heat, red, rare, disabled, transient));
    }

    /// Neighbours often get one target, as they do in a game. Links that break a rule are left out.
    fn link(&mut self, sources: &[Entity]) {
        let all = self.entities();
        let change = [1, 3, 100][self.dice.random_range(0..3)];
        let mut targets = [(); 2].map(|()| self.pick(&all));
        for &source in sources {
            if self.one_in(change) {
                targets = [(); 2].map(|()| self.pick(&all));
            }
            if self.one_in(self.odds[3]) {
                _ = self.world.relate(source, ChildOf, targets[0]);
            }
            if self.one_in(self.odds[4]) {
                _ = self.world.relate(source, Follows, targets[1]);
            }
            if self.one_in(self.odds[4] + 1) {
                let other = self.pick(&all);
                _ = self.world.relate(source, Dances, other);
                _ = self.world.relate(source, Knows, targets[1]);
            }
            while self.one_in(self.odds[5] + 1) {
                let target = if self.one_in(4) { targets[0] } else { self.pick(&all) };
                let much = self.dice.random_range(0..4);
                _ = self.world.relate(source, Likes { much }, target);
            }
        }
    }

    fn heat_some(&mut self) {
        self.since = self.world.tick();
        self.heated.clear();
        for entity in self.entities() {
            if self.one_in(4) && self.world.insert(entity, Heat { level: 1 }).is_ok() {
                self.heated.insert(entity);
            }
        }
    }

    /// Makes one change, so that no other can hide that queries missed it.
    fn disturb(&mut self) {
        let all = self.entities();
        let entity = self.pick(&all);
        match self.dice.random_range(0..11) {
            0 => self.spawn(),
            1 if self.world.children(entity).len() == 0 && all.len() > 1 => {
                self.world.despawn(entity).unwrap();
            }
            2 => self.link(&all[..all.len() / 2]),
            3 => _ = self.world.unrelate_all::<Follows>(entity),
            4 => {
                let target = self.world.target::<Follows>(entity).unwrap_or(entity);
                match self.world.has::<Red>(target) {
                    true => _ = self.world.remove::<Red>(target),
                    false => _ = self.world.insert(target, Red),
                }
            }
            5 => self.world.shrink_to_fit(),
            7 => {
                let mut attempt = self.world.transaction();
                _ = attempt.remove::<Red>(entity);
                _ = attempt.relate(all[0], Follows, entity);
                attempt.query::<Target<Follows, Entity>>().count();
                attempt.rollback();
            }
            8 => _ = self.world.remove_all::<Without<Heat>, Red>(),
            #[cfg(feature = "save")]
            6 => {
                let mut bytes = Vec::new();
                self.world.save(&mut bytes).unwrap();
                self.link(&all);
                self.world.query::<Target<Follows, Entity>>().count();
                self.world.load(&*bytes).unwrap();
            }
            _ => match self.snapshot.take() {
                Some(snapshot) => self.world.restore(&snapshot).unwrap(),
                None => {
                    self.snapshot = Some(self.world.snapshot().unwrap());
                    self.link(&all);
                }
            },
        }
        self.since = self.world.tick();
        self.heated.clear();
        if self.entities().is_empty() {
            self.spawn();
        }
    }
}

/// The entities that one or more `steps` lead to, nearest first.
fn closure(start: Entity, steps: impl Fn(Entity) -> Vec<Entity>) -> Vec<Entity> {
    let mut found = steps(start);
    let mut seen = BTreeSet::from_iter(found.clone());
    let mut done = 0;
    while let Some(&entity) = found.get(done) {
        found.extend(steps(entity).into_iter().filter(|next| seen.insert(*next)));
        done += 1;
    }
    found
}

fn dice() -> impl Strategy<Value = TestRng> {
    Just(()).prop_perturb(|(), dice| dice)
}
