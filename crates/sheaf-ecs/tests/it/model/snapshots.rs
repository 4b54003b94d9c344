//! Operations that take snapshots and go back to them.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;

use super::oracle::Oracle;
use super::parts::Parts;
use super::{Operation, Trial};

/// A snapshot, and what a trial held with it.
#[derive(Clone)]
pub struct Moment {
    snapshot: Snapshot,
    oracle: Oracle,
    ids: Vec<Entity>,
    since: Tick,
    order: Vec<Entity>,
}

#[derive(Clone, Debug)]
pub enum History {
    Take,
    Restore(Index),
    /// Forks a snapshot, spawns there, and keeps a snapshot of the fork.
    Fork(Index, Vec<Parts>),
    Forget,
}

pub fn strategy() -> impl Strategy<Value = History> {
    let spawns = prop::collection::vec(Parts::any(), 0..3);
    prop_oneof![
        4 => Just(History::Take),
        5 => any::<Index>().prop_map(History::Restore),
        2 => (any::<Index>(), spawns).prop_map(|(which, spawns)| History::Fork(which, spawns)),
        1 => Just(History::Forget),
    ]
}

fn order_of(world: &World) -> Vec<Entity> {
    world.query::<Entity>().into_iter().collect()
}

impl Operation for History {
    fn apply(&self, Trial { world, oracle, ids, since, census, watch, moments, .. }: &mut Trial) {
        match self {
            Self::Restore(which) if !moments.is_empty() => {
                let moment = which.get(moments).clone();
                world.restore(&moment.snapshot).unwrap();
                assert_eq!(order_of(world), moment.order);
                (*oracle, *ids, *since) = (moment.oracle, moment.ids, moment.since);
                watch.start_from(oracle);
            }
            Self::Fork(which, spawns) if !moments.is_empty() => {
                let mut moment = which.get(moments).clone();
                let mut fork = moment.snapshot.fork();
                for parts in spawns {
                    let entity = fork.spawn(parts.typed(census));
                    moment.oracle.spawn(entity, parts);
                    moment.ids.push(entity);
                }
                moments.push(Moment {
                    snapshot: fork.snapshot().unwrap(),
                    order: order_of(&fork),
                    ..moment
                });
            }
            Self::Forget => {
                moments.clear();
                world.shrink_to_fit();
            }
            _ => moments.push(Moment {
                snapshot: world.snapshot().unwrap(),
                oracle: oracle.clone(),
                ids: ids.clone(),
                since: *since,
                order: order_of(world),
            }),
        }
    }
}
