//! Operations that bring a replica up to date.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;

use super::graph::{Link, Tie};
use super::observed::Watch;
use super::oracle::Oracle;
use super::parts::{Kind, Parts};
use super::saves::{bare_world, bytes};
use super::{Operation, Trial, compare, connections};

/// A feed of the trial's world, and a replica of it that has observers.
pub struct Follower {
    feed: Feed,
    replica: Replica,
    world: World,
    watch: Watch,
    /// As of the latest delta.
    oracle: Oracle,
}

impl Follower {
    pub fn counted(&self) -> isize {
        self.oracle.counted()
    }

    fn new(feed: Feed, mut world: World, oracle: Oracle) -> Self {
        let mut watch = Watch::default();
        watch.start(&mut world, &oracle);
        Self { feed, replica: Replica::new(), world, watch, oracle }
    }

    fn apply(&mut self, delta: &[u8], trial: &Trial) {
        self.replica.apply(&mut self.world, delta).unwrap();
        self.oracle.jump_to(trial.oracle.without_transient());
        compare::state(&self.world, &self.oracle, &trial.ids);
        connections::read_indexes(&mut self.world, &self.oracle);
        self.watch.check(&self.oracle);
    }
}

/// Each makes a delta and applies it.
#[derive(Clone, Debug)]
pub enum Replication {
    Follow,
    /// The replica first runs ahead, and restores a snapshot.
    Predict(Index, Parts),
    /// The replica first gives one of its entities a transient child.
    Decorate(Index, Parts),
    /// A new replica then takes over, from a catch-up.
    CatchUp,
    /// The same, from a save and a bookmark.
    Bookmark,
}

pub fn strategy() -> impl Strategy<Value = Replication> {
    prop_oneof![
        6 => Just(Replication::Follow),
        2 => (any::<Index>(), Parts::any()).prop_map(|(who, parts)| Replication::Predict(who, parts)),
        3 => (any::<Index>(), Parts::any_typed()).prop_map(|(who, parts)| Replication::Decorate(who, parts)),
        1 => Just(Replication::CatchUp),
        1 => Just(Replication::Bookmark),
    ]
}

impl Operation for Replication {
    fn apply(&self, trial: &mut Trial) {
        let first = || Follower::new(Feed::new(), bare_world(), Oracle::default());
        let mut follower = trial.follower.take().unwrap_or_else(first);
        if let Self::Predict(who, parts) = self {
            let Follower { world, watch, oracle, .. } = &mut follower;
            let snapshot = world.snapshot().unwrap();
            let mut parts = parts.clone();
            parts.0.remove(&Kind::Fleeting);
            world.spawn_dynamic(&mut parts.dynamic(world));
            _ = world.despawn(trial.pick(*who));
            world.restore(&snapshot).unwrap();
            world.shrink_to_fit();
            let state = oracle.without_transient();
            oracle.despawn(trial.pick(*who));
            oracle.jump_to(state);
            watch.start_from(oracle);
        } else if let Self::Decorate(who, parts) = self {
            let target = trial.pick(*who);
            if let Ok(source) = follower.world.spawn_child(target, (Transient, parts.typed())) {
                follower.oracle.spawn(source, parts);
                follower.oracle.graph.relate(Link { tie: Tie::Child, source, target, value: 0 });
            }
        }
        let delta = follower.feed.delta(&trial.world).unwrap();
        follower.apply(&delta, trial);
        if let Self::CatchUp = self {
            let so_far = follower.feed.catch_up().unwrap();
            follower = Follower::new(follower.feed, bare_world(), Oracle::default());
            follower.apply(&so_far, trial);
        } else if let Self::Bookmark = self {
            let (bookmark, mut world) =
                (follower.feed.bookmark(&trial.world).unwrap(), bare_world());
            world.load(&*bytes(&trial.world)).unwrap();
            follower = Follower::new(follower.feed, world, follower.oracle.without_transient());
            follower.apply(&bookmark, trial);
        }
        trial.follower = Some(follower);
    }
}
