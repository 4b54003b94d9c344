//! Operations that commit to a store in memory, and recover from it.

use proptest::prelude::*;
use sheaf_ecs::prelude::*;

use super::saves::bare_world;
use super::transactions::{self, Attempt};
use super::{Operation, Record, Trial, compare};
use crate::disk::Disk;

/// An open store, and what it should hold.
pub struct Keeper {
    store: Store,
    disk: Disk,
    committed: Record,
}

/// The first of these in a trial also makes the store.
#[derive(Clone, Debug)]
pub enum Keeping {
    Persist,
    Transact(Attempt),
    /// Opens what a crash would leave, in a new world.
    Recover,
    /// Closes the store and opens it again, which takes the world back to the latest commit.
    Reopen,
}

pub fn strategy() -> impl Strategy<Value = Keeping> {
    prop_oneof![
        3 => Just(Keeping::Persist),
        3 => transactions::strategy().prop_map(Keeping::Transact),
        2 => Just(Keeping::Recover),
        1 => Just(Keeping::Reopen),
    ]
}

fn open(disk: &Disk, world: &mut World) -> Store {
    Store::options().open_backend(disk.clone(), world).unwrap()
}

impl Operation for Keeping {
    fn apply(&self, trial: &mut Trial) {
        let Keeper { mut store, disk, mut committed } = trial.keeper.take().unwrap_or_else(|| {
            let disk = Disk::default();
            Keeper { store: open(&disk, &mut trial.world), disk, committed: trial.record() }
        });
        match self {
            Self::Persist => {
                store.persist(&mut trial.world).unwrap();
                committed = trial.record();
            }
            Self::Transact(attempt) => {
                let mut world = std::mem::take(&mut trial.world);
                let order = attempt.run(trial, store.transaction(&mut world));
                assert_eq!(super::order_of(&world), order);
                trial.world = world;
                if attempt.commits {
                    committed = trial.record();
                }
            }
            Self::Recover => {
                let mut world = bare_world();
                open(&disk.after_crash(&mut || false), &mut world);
                committed.check(&world);
                compare::state(&world, &committed.oracle, &committed.ids);
            }
            Self::Reopen => {
                store.close().unwrap();
                store = open(&disk, &mut trial.world);
                trial.loaded(committed.clone());
            }
        }
        trial.keeper = Some(Keeper { store, disk, committed });
    }

    fn size(&self) -> usize {
        if let Self::Transact(attempt) = self { attempt.size() } else { 1 }
    }
}
