//! A world behaves as a plain `HashMap` does, under random sequences of operations.
//!
//! To cover another feature, give it a file with an [`Operation`] and a strategy for it, add that
//! to [`operation`], and keep any state that it needs in [`Trial`]. A comparison that must hold
//! after every step goes in [`Trial::check`].

mod compare;
mod connections;
mod graph;
mod observed;
mod oracle;
mod parts;
mod snapshots;
mod staged;
mod structure;
mod transactions;
mod writes;

use std::fmt::Debug;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use sheaf_ecs::prelude::*;

use crate::fixtures::Census;
use oracle::Oracle;

/// One step, which it takes in both the world and the oracle.
trait Operation: Debug {
    fn apply(&self, trial: &mut Trial);
}

type Step = Arc<dyn Operation>;

fn steps(operations: impl Strategy<Value: Operation + 'static>) -> impl Strategy<Value = Step> {
    operations.prop_map(|operation| Arc::new(operation) as Step)
}

fn operation() -> impl Strategy<Value = Step> {
    prop_oneof![
        8 => steps(connections::strategy()),
        12 => steps(structure::strategy()),
        3 => steps(transactions::strategy()),
        4 => steps(staged::strategy()),
        1 => steps(observed::strategy()),
        4 => steps(writes::strategy()),
        5 => steps(snapshots::strategy()),
    ]
}

/// A world, and what it should hold.
#[derive(Default)]
struct Trial {
    world: World,
    oracle: Oracle,
    /// Every id that was handed out, dead ones too.
    ids: Vec<Entity>,
    /// What the oracle's `added` and `changed` marks are relative to.
    since: Tick,
    /// Counts the values that need dropping.
    census: Census,
    watch: observed::Watch,
    moments: Vec<snapshots::Moment>,
}

impl Trial {
    /// One of the latest ids, which are the likeliest to be alive.
    fn pick(&self, index: Index) -> Entity {
        match &self.ids[self.ids.len().saturating_sub(24)..] {
            [] => Entity::DANGLING,
            latest => *index.get(latest),
        }
    }

    /// Records an id that the world handed out.
    fn issue(&mut self, entity: Entity) {
        assert!(!self.ids.contains(&entity), "{entity} was handed out twice");
        self.ids.push(entity);
    }

    fn check(&self) {
        compare::lookups(self);
        compare::queries(self);
        compare::drops(self);
        connections::compare(self);
        self.watch.check(&self.oracle);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(0x5eaf),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_world_matches_the_oracle(steps in prop::collection::vec(operation(), 1..60)) {
        let mut trial = Trial::default();
        for step in steps {
            step.apply(&mut trial);
            trial.check();
        }
        let census = trial.census.clone();
        drop(trial);
        prop_assert_eq!(census.alive(), 0);
    }
}
