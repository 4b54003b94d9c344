//! flecs_ecs: queries that follow links, by cached traversal and by variables.

use bench_harness::workload::{
    Harbours, Loading, Pass, Scoring, Teams, ancestor_joins, joins, text_join,
};
use bench_harness::{Contender, Digest, Work, newtypes};
use flecs_ecs::prelude::*;

newtypes!([#[derive(Component)]] Supply(u32), Cargo(u32), Bonus(u32), Score(u32));

#[derive(Component)]
struct Blockaded;

#[derive(Component)]
struct DockedAt;

/// flecs caches all of a query that goes `up`, and only part of one that has variables.
const BY_TRAVERSAL: &str = "[in] Cargo, [none] Supply(up DockedAt), !Blockaded(up DockedAt)";
const BY_VARIABLE: &str = "[in] Cargo, DockedAt($this, $port), !Blockaded($port)";

pub fn contenders() -> Vec<Contender> {
    let mut all = vec![
        Contender::new(Work::JoinText, "flecs", |n| text_join(n, |w| weigh(w, BY_TRAVERSAL))),
        Contender::new(Work::JoinText, "flecs/variables", |n| {
            text_join(n, |w| weigh(w, BY_VARIABLE))
        }),
    ];
    all.extend(joins::<Upward<false>>("flecs"));
    all.extend(joins::<Upward<true>>("flecs/columns"));
    all.extend(ancestor_joins::<Upward<false>>("flecs"));
    all.extend(ancestor_joins::<Upward<true>>("flecs/columns"));
    all
}

struct Linked(World);

/// A cached query that goes up a relation, and loops by `each` or over `COLUMNS`.
struct Upward<const COLUMNS: bool>;

impl Harbours for Linked {
    type Id = Entity;

    fn new() -> Self {
        let world = World::new();
        world.component_named::<Cargo>("Cargo");
        world.component_named::<Supply>("Supply");
        world.component_named::<Blockaded>("Blockaded");
        let docked = world.component_named::<DockedAt>("DockedAt");
        docked.add_trait::<flecs::Exclusive>().add_trait::<flecs::Traversable>();
        Self(world)
    }

    fn spawn_port(&mut self, supply: u32, blockaded: bool) -> Entity {
        let port = self.0.entity().set(Supply(supply));
        if blockaded { port.add(Blockaded::id()) } else { port }.id()
    }

    fn spawn_ship(&mut self, cargo: u32, port: Entity) -> Entity {
        self.0.entity().set(Cargo(cargo)).add((DockedAt::id(), port)).id()
    }

    fn dock(&mut self, ship: Entity, port: Entity) {
        ship.entity_view(&self.0).add((DockedAt::id(), port));
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        self.0.new_query::<&Cargo>().each(|cargo| digest.add([cargo.0.into()]));
        digest
    }
}

impl<const COLUMNS: bool> Loading for Upward<COLUMNS> {
    type World = Linked;

    fn prepare(Linked(world): &mut Linked) -> Pass<Linked> {
        let mut builder = world.query::<(&mut Cargo, &Supply)>();
        builder.term_at(1).up_id(DockedAt::id()).without(Blockaded::id()).up_id(DockedAt::id());
        let query = builder.set_cached().build();
        Box::new(move |_| {
            if !COLUMNS {
                return query.each(|(cargo, supply)| cargo.0 = cargo.0.wrapping_add(supply.0));
            }
            query.run(|mut tables| {
                while tables.next() {
                    let supply = tables.field::<Supply>(1)[0].0;
                    for cargo in tables.field_mut::<Cargo>(0).as_mut_slice() {
                        cargo.0 = cargo.0.wrapping_add(supply);
                    }
                }
            });
        })
    }
}

fn weigh(Linked(world): &mut Linked, text: &str) -> impl FnMut(&mut Linked) -> u64 + use<> {
    let query = world.query::<()>().expr(text).set_cached().build();
    move |_| {
        let mut total = 0;
        query.run(|mut tables| {
            while tables.next() {
                let cargoes = tables.field::<Cargo>(0);
                total += cargoes.as_slice().iter().map(|cargo| u64::from(cargo.0)).sum::<u64>();
            }
        });
        total
    }
}

impl Teams for Linked {
    type Id = Entity;

    fn new() -> Self {
        Self(World::new())
    }

    fn spawn_root(&mut self, bonus: u32) -> Entity {
        self.0.entity().set(Bonus(bonus)).id()
    }

    fn spawn_node(&mut self, score: u32, parent: Entity) -> Entity {
        self.0.entity().set(Score(score)).child_of(parent).id()
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        self.0.new_query::<&Score>().each(|score| digest.add([score.0.into()]));
        digest
    }
}

impl<const COLUMNS: bool> Scoring for Upward<COLUMNS> {
    type World = Linked;

    fn prepare(Linked(world): &mut Linked) -> Pass<Linked> {
        let query = world.query::<(&mut Score, &Bonus)>().term_at(1).parent().set_cached().build();
        Box::new(move |_| {
            if !COLUMNS {
                return query.each(|(score, bonus)| score.0 = score.0.wrapping_add(bonus.0));
            }
            query.run(|mut tables| {
                while tables.next() {
                    let bonus = tables.field::<Bonus>(1)[0].0;
                    for score in tables.field_mut::<Score>(0).as_mut_slice() {
                        score.0 = score.0.wrapping_add(bonus);
                    }
                }
            });
        })
    }
}
