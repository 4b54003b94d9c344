//! Spawning transient entities, which all other operations then pick as they do any entity.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use sheaf_ecs::prelude::*;

use super::graph::{Link, Tie};
use super::parts::Parts;
use super::{Operation, Trial, compare, connections, simulated};

#[derive(Clone, Copy, Debug)]
pub enum Route {
    Direct,
    Staged,
    Committed,
}

impl Route {
    pub fn any() -> impl Strategy<Value = Self> {
        select(&[Self::Direct, Self::Staged, Self::Committed])
    }
}

#[derive(Clone, Debug)]
pub enum Transients {
    Spawn(Parts, Route),
    SpawnChild(Index, Parts),
    /// Compares the world from within a system of the simulation, which must find none of them.
    Simulate,
}

pub fn strategy() -> impl Strategy<Value = Transients> {
    use Transients::*;
    prop_oneof![
        2 => (Parts::any_typed(), Route::any()).prop_map(|(parts, route)| Spawn(parts, route)),
        4 => (any::<Index>(), Parts::any_typed()).prop_map(|(who, parts)| SpawnChild(who, parts)),
        1 => Just(Simulate),
    ]
}

impl Operation for Transients {
    fn apply(&self, trial: &mut Trial) {
        let checksum = trial.world.checksum().unwrap();
        match *self {
            Self::Spawn(ref parts, route) => spawn(trial, parts, route),
            Self::SpawnChild(who, ref parts) => {
                let target = trial.pick(who);
                let child = trial.world.spawn_child(target, (Transient, parts.typed()));
                let is_alive = trial.oracle.entities.contains_key(&target);
                assert_eq!(child.is_ok(), is_alive && !trial.oracle.is_crowded(target));
                if let Ok(source) = child {
                    trial.issue(source);
                    trial.oracle.spawn(source, parts);
                    trial.oracle.relate(Link { tie: Tie::Child, source, target, value: 0 });
                }
            }
            Self::Simulate => return simulate(trial),
        }
        assert_eq!(trial.world.checksum().unwrap(), checksum);
    }
}

fn spawn(trial: &mut Trial, parts: &Parts, route: Route) {
    let bundle = (Transient, parts.typed());
    let entity = match route {
        Route::Direct => trial.world.spawn(bundle),
        Route::Staged => trial.world.commands().spawn(bundle),
        Route::Committed => {
            let mut transaction = trial.world.transaction();
            let entity = transaction.spawn(bundle);
            transaction.commit().unwrap();
            entity
        }
    };
    assert!(trial.world.flush().unwrap().is_empty() && entity.is_transient());
    trial.issue(entity);
    trial.oracle.spawn(entity, parts);
}

fn simulate(trial: &mut Trial) {
    let mut oracle = trial.oracle.clone();
    oracle.retain(|entity| !entity.is_transient());
    let ids = simulated(trial.ids.clone());
    let look = move |world: &mut World| {
        compare::state(world, &oracle, &ids);
        connections::read_indexes(world, &oracle);
    };
    Schedule::new().add(Phase::FixedUpdate, look).step(&mut trial.world).unwrap();
}
