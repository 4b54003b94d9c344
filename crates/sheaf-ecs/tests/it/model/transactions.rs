//! Transactions, which change the oracle if they commit and nothing at all if they do not.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;

use super::graph::{Link, Tie};
use super::parts::*;
use super::{Operation, Trial};

#[derive(Clone, Debug)]
enum Change {
    Spawn(Parts),
    SpawnChild(Index, Parts),
    Insert(Index, Parts, Parts),
    Remove(Index, Kind),
    Take(Index, Kind),
    Write(Index, Kind, u32),
    Despawn(Index),
    Adopt(Index, Index),
    MoveChild(Index, usize),
    SetKey(Index, u8),
}

#[derive(Clone, Debug)]
pub struct Attempt {
    changes: Vec<Change>,
    commits: bool,
}

pub fn strategy() -> impl Strategy<Value = Attempt> {
    use Change::*;
    let (who, parts) = (any::<Index>, Parts::any);
    let change = prop_oneof![
        2 => parts().prop_map(Spawn),
        1 => (who(), parts()).prop_map(|(who, parts)| SpawnChild(who, parts)),
        4 => (who(), parts(), parts()).prop_map(|(who, first, last)| Insert(who, first, last)),
        3 => (who(), Kind::any()).prop_map(|(who, kind)| Remove(who, kind)),
        2 => (who(), Kind::any()).prop_map(|(who, kind)| Take(who, kind)),
        5 => (who(), Kind::any(), 0..999_u32).prop_map(|(who, kind, n)| Write(who, kind, n)),
        3 => who().prop_map(Despawn),
        2 => (who(), who()).prop_map(|(child, parent)| Adopt(child, parent)),
        1 => (who(), 0..3_usize).prop_map(|(who, position)| MoveChild(who, position)),
        1 => (who(), 0..4_u8).prop_map(|(who, key)| SetKey(who, key)),
    ];
    (prop::collection::vec(change, 1..20), any::<bool>())
        .prop_map(|(changes, commits)| Attempt { changes, commits })
}

impl Operation for Attempt {
    fn apply(&self, trial: &mut Trial) {
        let order: Vec<Entity> = trial.world.query::<Entity>().iter().collect();
        let (mut world, mut oracle) = (std::mem::take(&mut trial.world), trial.oracle.clone());
        let (mut tx, census) = (world.transaction(), &trial.census.clone());
        let child_of = |source, target| Link { tie: Tie::Child, source, target, value: 0 };
        for change in &self.changes {
            match *change {
                Change::Spawn(ref parts) => {
                    let entity = tx.spawn(parts.typed(census));
                    trial.issue(entity);
                    oracle.spawn(entity, parts);
                }
                Change::SpawnChild(who, ref parts) => {
                    let parent = trial.pick(who);
                    if let Ok(child) = tx.spawn_child(parent, parts.typed(census)) {
                        trial.issue(child);
                        oracle.spawn(child, parts);
                        oracle.graph.relate(child_of(child, parent));
                    }
                }
                Change::Insert(who, ref first, ref last) => {
                    let done =
                        tx.insert(trial.pick(who), (first.typed(census), last.typed(census)));
                    let values: Vec<_> =
                        first.0.clone().into_iter().chain(last.0.clone()).collect();
                    assert_eq!(done.ok(), oracle.insert_in_order(trial.pick(who), &values));
                }
                Change::Remove(who, kind) => {
                    let done = with_type!(kind, |C| tx.remove::<C>(trial.pick(who)));
                    assert_eq!(done.ok(), oracle.remove(trial.pick(who), &[kind]));
                }
                Change::Take(who, kind) => {
                    let taken = with_type!(kind, |C| tx
                        .take::<C>(trial.pick(who))
                        .map(|part| part.value()));
                    assert_eq!(taken.ok(), oracle.value(trial.pick(who), kind));
                    oracle.remove(trial.pick(who), &[kind]);
                }
                Change::Write(who, kind, value) => {
                    let (entity, value) =
                        (trial.pick(who), if kind == Kind::Flag { 0 } else { value });
                    let written = with_type!(kind, |C| write::<C>(
                        &mut tx,
                        entity,
                        <C as Part>::make(value, census)
                    ));
                    let stored =
                        oracle.entities.get_mut(&entity).and_then(|row| row.get_mut(&kind));
                    assert_eq!(written, stored.is_some());
                    stored
                        .into_iter()
                        .for_each(|stored| (stored.value, stored.changed) = (value, true));
                }
                Change::Despawn(who) => {
                    assert_eq!(tx.despawn(trial.pick(who)).ok(), oracle.despawn(trial.pick(who)))
                }
                Change::Adopt(child, parent) => {
                    let (child, parent) = (trial.pick(child), trial.pick(parent));
                    if tx.relate(child, ChildOf, parent).is_ok() {
                        assert!(oracle.graph.relate(child_of(child, parent)));
                    }
                }
                Change::MoveChild(who, position) => {
                    let moved = tx.move_child(trial.pick(who), position).is_ok();
                    assert_eq!(moved, oracle.graph.move_child(trial.pick(who), position));
                }
                Change::SetKey(who, key) => {
                    if tx.set_key(trial.pick(who), key.to_string()).is_ok() {
                        oracle.graph.keys.retain(|_, holder| *holder != trial.pick(who));
                        oracle.graph.keys.insert(key.to_string(), trial.pick(who));
                    }
                }
            }
        }
        let expected = if self.commits { tx.query::<Entity>().iter().collect() } else { order };
        if self.commits {
            tx.commit().unwrap();
            trial.oracle = oracle;
        } else {
            tx.rollback();
        }
        assert_eq!(world.query::<Entity>().iter().collect::<Vec<_>>(), expected);
        trial.world = world;
    }
}

fn write<C: Part>(tx: &mut Transaction, entity: Entity, value: C) -> bool {
    tx.get_mut::<C>(entity).map(|mut part| *part = value).is_ok()
}
