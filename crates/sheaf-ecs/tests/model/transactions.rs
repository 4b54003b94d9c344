//! Transactions, which change the oracle if they commit, and otherwise only its transient values.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use sheaf_ecs::prelude::*;

use super::bundles::{Cargo, Door, Form};
use super::connections::{Payload, for_tie};
use super::graph::{Link, Tie};
use super::oracle::Oracle;
use super::parts::*;
use super::{Operation, Trial, order_of};

#[derive(Clone, Debug)]
enum Change {
    Spawn(Cargo),
    SpawnChild(Index, Parts),
    Insert(Index, Cargo),
    /// Two bundles in one tuple, so that values overlap.
    InsertBoth(Index, Parts, Parts),
    Remove(Index, Kind),
    Take(Index, Kind),
    Write(Index, Kind, u32),
    Despawn(Index),
    Relate(Tie, Index, Index, u32),
    /// Picks among the links that exist.
    Unrelate(Index),
    MoveChild(Index, usize),
    SetKey(Index, u8),
    SetScore(Option<u32>),
    SortRows,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    changes: Vec<Change>,
    pub commits: bool,
    /// Whether a panic ends it, if it does not commit.
    panics: bool,
}

pub fn strategy() -> impl Strategy<Value = Attempt> {
    use Change::*;
    let (who, parts) = (any::<Index>, Parts::any_typed);
    let change = prop_oneof![
        3 => Cargo::any(Form::ALL).prop_map(Spawn),
        1 => (who(), parts()).prop_map(|(who, parts)| SpawnChild(who, parts)),
        3 => (who(), Cargo::any(Form::INSERTED)).prop_map(|(who, cargo)| Insert(who, cargo)),
        2 => (who(), parts(), parts()).prop_map(|(who, first, last)| InsertBoth(who, first, last)),
        3 => (who(), Kind::any()).prop_map(|(who, kind)| Remove(who, kind)),
        2 => (who(), Kind::any()).prop_map(|(who, kind)| Take(who, kind)),
        5 => (who(), Kind::any(), 0..999_u32).prop_map(|(who, kind, n)| Write(who, kind, n)),
        3 => who().prop_map(Despawn),
        4 => (select(&Tie::ALL[..]), who(), who(), 0..100_u32).prop_map(|(tie, a, b, n)| Relate(tie, a, b, n)),
        1 => who().prop_map(Unrelate),
        1 => (who(), 0..3_usize).prop_map(|(who, position)| MoveChild(who, position)),
        1 => (who(), 0..4_u8).prop_map(|(who, key)| SetKey(who, key)),
        1 => any::<Option<u32>>().prop_map(SetScore),
        1 => Just(SortRows),
    ];
    (prop::collection::vec(change, 1..20), any::<[bool; 2]>())
        .prop_map(|(changes, [commits, panics])| Attempt { changes, commits, panics })
}

impl Operation for Attempt {
    fn apply(&self, trial: &mut Trial) {
        let mut world = std::mem::take(&mut trial.world);
        let order = self.run(trial, world.transaction());
        assert_eq!(order_of(&world), order);
        trial.world = world;
    }

    fn size(&self) -> usize {
        self.changes.len()
    }
}

impl Attempt {
    /// `tx` is on the trial's world, which was taken out. Returns the order that it must have.
    pub(super) fn run(&self, trial: &mut Trial, mut tx: Transaction) -> Vec<Entity> {
        let (mut order, mut oracle) = (order_of(&tx), trial.oracle.clone());
        // Writes to a transient value stay, for as long as it is the one that was there before.
        let mut holders = order.clone();
        holders.retain(|entity| oracle.value(*entity, Kind::Fleeting).is_some());
        for change in &self.changes {
            change.apply(trial, &mut tx, &mut oracle);
            holders.retain(|entity| oracle.value(*entity, Kind::Fleeting).is_some());
            for entity in &holders {
                let stored = oracle.entities[entity][&Kind::Fleeting];
                trial.oracle.entities.get_mut(entity).unwrap().insert(Kind::Fleeting, stored);
            }
        }
        if self.commits {
            (order, trial.oracle) = (order_of(&tx), oracle);
            tx.commit().unwrap();
        } else if self.panics {
            super::panics::catch(move || {
                let _open = tx;
                PlannedPanic::raise()
            });
        }
        order
    }
}

impl Change {
    fn apply(&self, trial: &mut Trial, tx: &mut Transaction, oracle: &mut Oracle) {
        match *self {
            Self::SortRows => tx.sort_rows_by_key(|part: &Plain| part.value() % 7),
            Self::Spawn(ref cargo) => {
                let dynamic = cargo.dynamic(tx);
                let entity = tx.spawn_cargo(cargo, dynamic);
                let ids = cargo.spawned(oracle, entity, tx.children(entity).next());
                ids.into_iter().for_each(|id| trial.issue(id));
            }
            Self::SpawnChild(who, ref parts) => {
                let target = trial.pick(who);
                if let Ok(source) = tx.spawn_child(target, parts.typed()) {
                    trial.issue(source);
                    oracle.spawn(source, parts);
                    oracle.graph.relate(Link { tie: Tie::Child, source, target, value: 0 });
                }
            }
            Self::Insert(who, ref cargo) => {
                let dynamic = cargo.dynamic(tx);
                let done = tx.insert_cargo(trial.pick(who), cargo, dynamic);
                assert_eq!(done.ok(), oracle.insert(trial.pick(who), &cargo.parts));
            }
            Self::InsertBoth(who, ref first, ref last) => {
                let done = tx.insert(trial.pick(who), (first.typed(), last.typed()));
                let values: Vec<_> = first.0.clone().into_iter().chain(last.0.clone()).collect();
                assert_eq!(done.ok(), oracle.insert_in_order(trial.pick(who), &values));
            }
            Self::Remove(who, kind) => {
                let (entity, id) = (trial.pick(who), kind.id(tx));
                let done =
                    with_type!(kind, |C| tx.remove::<C>(entity), tx.remove_ids(entity, &[id]));
                assert_eq!(done.ok(), oracle.remove(entity, &[kind]));
            }
            Self::Take(who, kind) => {
                let entity = trial.pick(who);
                let taken = with_type!(kind, |C| tx.take::<C>(entity).map(|c| c.value()), return);
                assert_eq!(taken.ok(), oracle.value(entity, kind));
                oracle.remove(entity, &[kind]);
            }
            Self::Write(who, kind, value) => {
                let (entity, value) = (trial.pick(who), if kind == Kind::Flag { 0 } else { value });
                let written = with_type!(kind, |C| write::<C>(tx, entity, value), {
                    let id = kind.id(tx);
                    tx.set_value(entity, id, "n", value).is_ok()
                });
                let stored = oracle.entities.get_mut(&entity).and_then(|row| row.get_mut(&kind));
                assert_eq!(written, stored.is_some());
                stored
                    .into_iter()
                    .for_each(|stored| (stored.value, stored.changed) = (value, true));
            }
            Self::Despawn(who) => {
                assert_eq!(tx.despawn(trial.pick(who)).ok(), oracle.despawn(trial.pick(who)));
            }
            Self::Relate(tie, source, target, value) => {
                let (source, target) = (trial.pick(source), trial.pick(target));
                let link = Link { tie, source, target, value: tie.payload(value) };
                assert_eq!(for_tie!(tie, relate(tx, link)), oracle.relate(link));
            }
            Self::Unrelate(which) if !oracle.graph.links.is_empty() => {
                let link = *which.get(&oracle.graph.links);
                for_tie!(link.tie, unrelate(tx, link));
                oracle.graph.unrelate(link.tie, link.source, link.target);
            }
            Self::Unrelate(_) => {}
            Self::MoveChild(who, position) => {
                let moved = tx.move_child(trial.pick(who), position).is_ok();
                assert_eq!(moved, oracle.graph.move_child(trial.pick(who), position));
            }
            Self::SetKey(who, key) => {
                let (entity, key) = (trial.pick(who), key.to_string());
                assert_eq!(tx.set_key(entity, &key).is_ok(), oracle.set_key(entity, key));
            }
            Self::SetScore(score) => {
                match score {
                    Some(score) => tx.insert_resource(Score(score, Counted::default())),
                    None => _ = tx.remove_resource::<Score>(),
                }
                oracle.score = score;
            }
        }
    }
}

fn write<C: Part>(tx: &mut Transaction, entity: Entity, value: u32) -> bool {
    tx.get_mut::<C>(entity).map(|mut part| *part = C::make(value)).is_ok()
}

fn relate<R: Payload>(tx: &mut Transaction, link: Link) -> bool {
    tx.relate(link.source, R::new(link.value), link.target).is_ok()
}

fn unrelate<R: Payload>(tx: &mut Transaction, link: Link) {
    tx.unrelate::<R>(link.source, link.target).unwrap();
}
