//! Operations that take snapshots, read them and go back to them.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;

use super::bundles::Hulk;
use super::parts::*;
use super::{Operation, Record, Trial, compare, order_of};

#[derive(Clone, Debug)]
pub enum History {
    Take,
    Restore(Index),
    Read(Index),
    /// Forks a snapshot, spawns there, and keeps a snapshot of the fork.
    Fork(Index, Vec<Parts>),
    Forget,
}

pub fn strategy() -> impl Strategy<Value = History> {
    let spawns = prop::collection::vec(Parts::any(), 0..3);
    prop_oneof![
        4 => Just(History::Take),
        5 => any::<Index>().prop_map(History::Restore),
        2 => any::<Index>().prop_map(History::Read),
        2 => (any::<Index>(), spawns).prop_map(|(which, spawns)| History::Fork(which, spawns)),
        1 => Just(History::Forget),
    ]
}

impl Trial {
    /// Follows the world, which has just restored the state of `record`.
    pub(super) fn restored(&mut self, mut record: Record) {
        record.check(&self.world);
        for (entity, row) in &mut record.oracle.entities {
            let now = self.oracle.entities.get(entity);
            row.extend(now.and_then(|now| now.get_key_value(&Kind::Fleeting)));
        }
        self.has_restored |= self.since != record.since;
        self.since = record.since;
        self.jumped(record.oracle, record.ids);
    }
}

impl Operation for History {
    fn apply(&self, trial: &mut Trial) {
        match self {
            Self::Restore(which) if !trial.moments.is_empty() => {
                let (snapshot, record) = which.get(&trial.moments).clone();
                trial.world.restore(&snapshot).unwrap();
                trial.restored(record);
            }
            Self::Read(which) if !trial.moments.is_empty() => {
                let (snapshot, record) = which.get(&trial.moments);
                read(snapshot, record);
            }
            Self::Fork(which, spawns) if !trial.moments.is_empty() => {
                let (snapshot, Record { mut oracle, mut ids, since, .. }) =
                    which.get(&trial.moments).clone();
                let mut fork = snapshot.fork();
                for parts in spawns {
                    let entity = fork.spawn_dynamic(&mut parts.dynamic(&fork));
                    oracle.spawn(entity, parts);
                    ids.push(entity);
                }
                let (oracle, order) = (oracle.without_transient(), order_of(&fork));
                let record =
                    Record { oracle, ids, since, order, checksum: fork.checksum().unwrap() };
                trial.moments.push((fork.snapshot().unwrap(), record));
            }
            Self::Forget => {
                trial.moments.clear();
                trial.world.shrink_to_fit();
            }
            _ => {
                let snapshot = trial.world.snapshot().unwrap();
                trial.moments.push((snapshot, trial.record()));
            }
        }
    }
}

/// `get` reads the snapshot's own pages, and must agree with its copy of the world even in errors.
fn read(snapshot: &Snapshot, Record { oracle, ids, .. }: &Record) {
    let world = snapshot.world();
    compare::state(world, oracle, ids);
    for &entity in ids {
        for kind in Kind::ALL {
            let found =
                with_type!(kind, |C| snapshot.get::<C>(entity).map(|c| c.value()), continue);
            assert_eq!(found.ok(), oracle.value(entity, kind), "{kind:?} of {entity}");
        }
        let [frozen, copied] = [snapshot.get::<Kit>(entity), world.get::<Kit>(entity)].map(|kit| {
            let (halves, loose, owned) = kit.map_err(|error| error.to_string())?.2;
            Ok::<_, String>((halves.map(|c| c.value()), loose.map(|c| c.0), owned.map(|c| c.0)))
        });
        assert_eq!(frozen, copied);
        let [frozen, copied] = [snapshot.get::<Hulk>(entity), world.get::<Hulk>(entity)]
            .map(|hulk| hulk.map(|hulk| hulk.plain.0).map_err(|error| error.to_string()));
        assert_eq!(frozen, copied);
    }
}
