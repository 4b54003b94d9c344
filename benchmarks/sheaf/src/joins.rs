//! Queries that follow links.

use bench_harness::workload::{
    Harbours, Loading, Pass, Scoring, Teams, ancestor_joins, joins, text_join,
};
use bench_harness::{Contender, Digest, Work, newtypes};
use sheaf_ecs::prelude::*;

newtypes!([#[derive(Component)]] Supply(u32), Cargo(u32), Bonus(u32), Score(u32));

#[derive(Component)]
struct Blockaded;

#[derive(Relation)]
#[relation(exclusive)]
struct DockedAt;

pub fn contenders() -> Vec<Contender> {
    let mut all = vec![Contender::new(Work::JoinText, "sheaf", |n| text_join(n, weigh))];
    all.extend(joins::<Linked>("sheaf"));
    all.extend(ancestor_joins::<Linked>("sheaf"));
    all
}

struct Linked(World);

impl Harbours for Linked {
    type Id = Entity;

    fn new() -> Self {
        Self(World::new())
    }

    fn spawn_port(&mut self, supply: u32, blockaded: bool) -> Entity {
        self.0.spawn((Supply(supply), blockaded.then_some(Blockaded)))
    }

    fn spawn_ship(&mut self, cargo: u32, port: Entity) -> Entity {
        let ship = self.0.spawn(Cargo(cargo));
        self.dock(ship, port);
        ship
    }

    fn dock(&mut self, ship: Entity, port: Entity) {
        self.0.relate(ship, DockedAt, port).unwrap();
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        self.0.query::<&Cargo>().for_each(|cargo| digest.add([cargo.0.into()]));
        digest
    }
}

impl Loading for Linked {
    type World = Self;

    fn prepare(_: &mut Self) -> Pass<Self> {
        Box::new(|Self(world)| {
            let ships = world.query_mut::<(&mut Cargo, Target<DockedAt, &Supply>)>();
            let mut ships = ships.filter::<AnyTarget<DockedAt, Without<Blockaded>>>();
            ships.for_each(|(cargo, supply)| cargo.0 = cargo.0.wrapping_add(supply.0));
        })
    }
}

fn weigh(Linked(world): &mut Linked) -> impl FnMut(&mut Linked) -> u64 + use<> {
    let query = world.parse_query("Cargo, DockedAt($this, $port), !Blockaded($port)").unwrap();
    let cargo = world.component_id::<Cargo>();
    let column = world.column::<Cargo>(cargo, "").unwrap();
    move |Linked(world)| {
        let mut total = 0;
        let add = |run: &[Cargo]| total += run.iter().map(|cargo| u64::from(cargo.0)).sum::<u64>();
        world.select(&query).unwrap().for_each_chunk(column, add).unwrap();
        total
    }
}

impl Teams for Linked {
    type Id = Entity;

    fn new() -> Self {
        Self(World::new())
    }

    fn spawn_root(&mut self, bonus: u32) -> Entity {
        self.0.spawn(Bonus(bonus))
    }

    fn spawn_node(&mut self, score: u32, parent: Entity) -> Entity {
        self.0.spawn_child(parent, Score(score)).unwrap()
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        self.0.query::<&Score>().for_each(|score| digest.add([score.0.into()]));
        digest
    }
}

impl Scoring for Linked {
    type World = Self;

    fn prepare(_: &mut Self) -> Pass<Self> {
        Box::new(|Self(world)| {
            let mut nodes = world.query_mut::<(&mut Score, Ancestor<ChildOf, &Bonus>)>();
            nodes.for_each(|(score, bonus)| score.0 = score.0.wrapping_add(bonus.0));
        })
    }
}
