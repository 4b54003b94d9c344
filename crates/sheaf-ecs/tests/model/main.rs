//! A world behaves as plain maps do, under random sequences of operations from the whole API.
//!
//! `SHEAF_MODEL_CASES` sets how many sequences run, and `SHEAF_MODEL_SEED` which.
//! `SHEAF_MODEL_SHRINKS` limits the attempts to shorten one that fails.
//!
//! To cover another feature, give it a file with an [`Operation`] and a strategy for it, add that
//! to [`operation`], and keep any state that it needs in [`Trial`]. A comparison that must hold
//! after every step goes in [`Trial::check_contents`].
//!
//! [`moves`] runs the same operations on several worlds, and `simulation` has a model of its own
//! for schedules, events, states and presentation.

#[cfg(feature = "store")]
#[path = "../common/disk.rs"]
mod disk;
#[path = "../common/fixtures.rs"]
mod fixtures;

mod bundles;
#[cfg(all(feature = "random", feature = "space"))]
mod chance;
mod compare;
mod connections;
mod copies;
#[cfg(feature = "save")]
mod deltas;
mod graph;
mod joins;
mod lists;
mod moves;
mod named;
mod observed;
mod oracle;
mod panics;
mod parts;
mod row_order;
#[cfg(feature = "save")]
mod saves;
#[cfg(feature = "scene")]
mod scenes;
#[cfg(all(feature = "random", feature = "save", feature = "space"))]
mod simulation;
mod snapshots;
mod staged;
#[cfg(feature = "store")]
mod store;
mod structure;
mod transactions;
mod transients;
mod whole_query;
mod writes;

use std::cell::Cell;
use std::fmt::Debug;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::Union;
use proptest::test_runner::{RngSeed, TestRunner};
use sheaf_ecs::prelude::*;

use oracle::Oracle;
use parts::Counted;

/// One step, which it takes in both the world and the oracle.
trait Operation: Debug {
    fn apply(&self, trial: &mut Trial);

    /// How many operations it stands for, if it is a batch of commands or a transaction.
    fn size(&self) -> usize {
        1
    }
}

type Step = Arc<dyn Operation>;

fn steps(operations: impl Strategy<Value: Operation + 'static> + 'static) -> BoxedStrategy<Step> {
    operations.prop_map(|operation| Arc::new(operation) as Step).boxed()
}

fn operation() -> impl Strategy<Value = Step> {
    Union::new_weighted(vec![
        (8, steps(connections::strategy())),
        (14, steps(structure::strategy())),
        (3, steps(transactions::strategy())),
        (4, steps(staged::strategy())),
        (1, steps(observed::strategy())),
        (4, steps(panics::strategy())),
        (5, steps(writes::strategy())),
        (4, steps(lists::strategy())),
        (3, steps(named::strategy())),
        (3, steps(whole_query::strategy())),
        (2, steps(row_order::strategy())),
        (5, steps(transients::strategy())),
        (3, steps(copies::strategy())),
        (6, steps(snapshots::strategy())),
        #[cfg(all(feature = "random", feature = "space"))]
        (2, steps(chance::strategy())),
        #[cfg(feature = "save")]
        (3, steps(saves::strategy())),
        #[cfg(feature = "save")]
        (3, steps(deltas::strategy())),
        #[cfg(feature = "store")]
        (2, steps(store::strategy())),
        #[cfg(feature = "scene")]
        (1, steps(scenes::strategy())),
    ])
}

/// Operations that would copy entities past this many do nothing, so that steps stay quick.
const CROWD: usize = 64;

/// A world, and what it should hold.
#[derive(Default)]
struct Trial {
    world: World,
    oracle: Oracle,
    /// Every id that was handed out, dead ones too.
    ids: Vec<Entity>,
    /// The first index that the world hands out.
    first_index: u32,
    /// What the oracle's `added` and `changed` marks are relative to.
    since: Tick,
    /// Whether `since` is that of a restored snapshot.
    has_restored: bool,
    watch: observed::Watch,
    moments: Vec<(Snapshot, Record)>,
    #[cfg(feature = "save")]
    saves: Vec<(Vec<u8>, Record)>,
    #[cfg(feature = "save")]
    follower: Option<deltas::Follower>,
    #[cfg(feature = "store")]
    keeper: Option<store::Keeper>,
}

/// What a trial held when a snapshot, a save or a commit was made.
#[derive(Clone)]
struct Record {
    oracle: Oracle,
    ids: Vec<Entity>,
    since: Tick,
    order: Vec<Entity>,
    checksum: u64,
}

impl Record {
    #[track_caller]
    fn check(&self, world: &World) {
        assert_eq!(simulated(order_of(world)), self.order);
        assert_eq!(world.checksum().unwrap(), self.checksum);
    }
}

fn order_of(world: &World) -> Vec<Entity> {
    world.query::<Entity>().into_iter().collect()
}

fn simulated(mut entities: Vec<Entity>) -> Vec<Entity> {
    entities.retain(|entity| !entity.is_transient());
    entities
}

impl Trial {
    /// On a shared index its world is the second, whose ids do not start at 0.
    fn new(shares_index: bool) -> Self {
        if !shares_index {
            return Self::of(World::new(), None);
        }
        let index = EntityIndex::new();
        World::with_index(&index);
        let mut trial = Self::of(World::with_index(&index), None);
        trial.first_index = 1 << 24;
        trial.oracle.shares_index = true;
        trial
    }

    fn of(mut world: World, sibling: Option<&World>) -> Self {
        parts::define(&mut world, sibling);
        bundles::define(&mut world);
        Self { world, ..Self::default() }
    }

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

    fn record(&self) -> Record {
        Record {
            oracle: self.oracle.without_transient(),
            ids: simulated(self.ids.clone()),
            since: self.since,
            order: simulated(order_of(&self.world)),
            checksum: self.world.checksum().unwrap(),
        }
    }

    /// Follows a restore or a load, which takes back no transient entity and none of their ids.
    fn jumped(&mut self, state: Oracle, ids: Vec<Entity>) {
        self.oracle.jump_to(state);
        let transient = self.ids.iter().copied().filter(|id| id.is_transient());
        let (alive, dead): (Vec<_>, Vec<_>) =
            transient.partition(|id| self.oracle.entities.contains_key(id));
        self.ids = [dead, ids, alive].concat();
        self.watch.start_from(&self.oracle);
    }

    fn check_contents(&self) {
        compare::state(&self.world, &self.oracle, &self.ids);
        compare::filters(self);
        self.watch.check(&self.oracle);
    }

    /// How many counted values its world and its replica should hold.
    fn counted(&self) -> isize {
        let owned = self.oracle.counted();
        #[cfg(feature = "save")]
        let owned = owned + self.follower.as_ref().map_or(0, deltas::Follower::counted);
        owned
    }
}

/// `at_start` is how many counted values there were while the worlds had only their definitions.
fn check_drops(trials: &[Trial], at_start: isize) {
    let owned: isize = trials.iter().map(Trial::counted).sum();
    let in_snapshots = Counted::alive() - at_start - owned;
    let has_snapshots = trials.iter().any(|trial| !trial.moments.is_empty());
    let is_explained = in_snapshots == 0 || (in_snapshots > 0 && has_snapshots);
    assert!(is_explained, "{in_snapshots} values too many");
}

fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} must be a number"));
    std::env::var(name).map_or(default, parse)
}

/// Runs seeded cases, shrinks one that fails, and checks that each drops every value that it made.
fn check_cases<S: Strategy>(strategy: S, run: impl Fn(S::Value)) {
    let seed = setting("SHEAF_MODEL_SEED", 0x5eaf);
    let mut runner = TestRunner::new(ProptestConfig {
        cases: setting("SHEAF_MODEL_CASES", 64),
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: setting("SHEAF_MODEL_SHRINKS", 4000),
        ..ProptestConfig::default()
    });
    let outcome = runner.run(&strategy, |case| {
        let counted = Counted::alive();
        run(case);
        prop_assert_eq!(Counted::alive(), counted);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("with SHEAF_MODEL_SEED={seed}: {failure}"));
}

fn sequences<S: Strategy>(step: S) -> impl Strategy<Value = Vec<S::Value>> {
    prop::collection::vec(step, 1..80)
}

#[test]
fn a_world_matches_the_oracle() {
    let step_count = Cell::new(0);
    let operation_count = Cell::new(0);
    check_cases((prop::bool::weighted(0.25), sequences(operation())), |(shares_index, steps)| {
        let mut trial = Trial::new(shares_index);
        let counted_at_start = Counted::alive();
        for step in steps {
            step.apply(&mut trial);
            trial.check_contents();
            check_drops(std::slice::from_ref(&trial), counted_at_start);
            step_count.update(|count| count + 1);
            operation_count.update(|count| count + step.size());
        }
    });
    println!("{} operations, in {} checked steps", operation_count.get(), step_count.get());
}
