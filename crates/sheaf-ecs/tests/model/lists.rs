//! Operations on many entities at once, by columns and lists of ids.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::Rows;

use super::parts::{Kind, Parts};
use super::{Operation, Trial};

/// Each gives the row at position `n` the values of its parts plus `n`.
#[derive(Clone, Debug)]
pub enum Listed {
    /// The flag makes the entities transient.
    Spawn(usize, Parts, bool),
    Insert(Vec<Index>, Parts),
    Set(Vec<Index>, Kind, u32),
    Remove(Vec<Index>, Kind),
    Despawn(Vec<Index>),
}

pub fn strategy() -> impl Strategy<Value = Listed> {
    let some = || prop::collection::vec(any::<Index>(), 0..4);
    // The one transient component is not `Data`.
    let parts = || {
        Parts::any().prop_map(|mut parts| {
            parts.0.remove(&Kind::Fleeting);
            parts
        })
    };
    let kind = Kind::any()
        .prop_filter("has a number", |kind| !matches!(kind, Kind::Fleeting | Kind::Flag));
    prop_oneof![
        3 => (0..7_usize, parts(), prop::bool::weighted(0.2)).prop_map(|(count, parts, flag)| Listed::Spawn(count, parts, flag)),
        2 => (some(), parts()).prop_map(|(who, parts)| Listed::Insert(who, parts)),
        3 => (some(), kind, 10..1000_u32).prop_map(|(who, kind, value)| Listed::Set(who, kind, value)),
        1 => (some(), Kind::any()).prop_map(|(who, kind)| Listed::Remove(who, kind)),
        1 => some().prop_map(Listed::Despawn),
    ]
}

fn parts_of_row(first: &Parts, row: usize) -> Parts {
    let raised = |kind, value| if kind == Kind::Flag { value } else { value + row as u32 };
    Parts(first.0.iter().map(|(&kind, &value)| (kind, raised(kind, value))).collect())
}

/// Lends the columns of `count` rows.
fn with_rows<T>(
    world: &mut World,
    first: &Parts,
    count: usize,
    verb: impl FnOnce(&mut World, &mut Rows<'_>) -> T,
) -> T {
    let columns = first.0.iter().map(|(&kind, &value)| {
        let values = (value..).take(count);
        let low_bits = if kind == Kind::Halves { 0xff } else { 0 };
        let (high, low): (Vec<u32>, Vec<u8>) = values.map(|n| (n & !low_bits, n as u8)).unzip();
        (kind, high, low)
    });
    let columns: Vec<_> = columns.collect();
    let mut rows = Rows::new(count);
    for (kind, high, low) in &columns {
        let id = kind.id(world);
        match kind {
            Kind::Flag => rows.component(id),
            Kind::Halves => rows.column(id, "0", high).column(id, "1", low),
            _ => rows.column(id, if kind.is_runtime() { "n" } else { "0" }, high),
        };
    }
    verb(world, &mut rows)
}

impl Operation for Listed {
    fn apply(&self, trial: &mut Trial) {
        let entities: Vec<Entity> = match self {
            Self::Spawn(..) => Vec::new(),
            Self::Insert(who, _)
            | Self::Set(who, ..)
            | Self::Remove(who, _)
            | Self::Despawn(who) => who.iter().map(|who| trial.pick(*who)).collect(),
        };
        let are_alive = entities.iter().all(|entity| trial.oracle.entities.contains_key(entity));
        let changed = entities.iter().copied().enumerate().filter(|_| are_alive);
        match self {
            Self::Spawn(count, parts, are_transient) => {
                let spawn = |world: &mut World, rows: &mut Rows<'_>| {
                    if *are_transient {
                        rows.component(world.component_id::<Transient>());
                    }
                    world.spawn_rows(rows)
                };
                let ids = with_rows(&mut trial.world, parts, *count, spawn).unwrap();
                assert_eq!(ids.len(), *count);
                for (row, entity) in ids.enumerate() {
                    assert_eq!(entity.is_transient(), *are_transient);
                    trial.issue(entity);
                    trial.oracle.spawn(entity, &parts_of_row(parts, row));
                }
            }
            Self::Insert(_, parts) => {
                let insert =
                    |world: &mut World, rows: &mut Rows<'_>| world.insert_rows(&entities, rows);
                assert_eq!(
                    with_rows(&mut trial.world, parts, entities.len(), insert).is_ok(),
                    are_alive
                );
                changed.for_each(|(row, entity)| {
                    _ = trial.oracle.insert(entity, &parts_of_row(parts, row))
                });
            }
            &Self::Set(_, kind, value) => {
                let have_it =
                    entities.iter().all(|entity| trial.oracle.value(*entity, kind).is_some());
                let set = |world: &mut World, rows: &mut Rows<'_>| world.set_rows(&entities, rows);
                let parts = Parts([(kind, value)].into());
                assert_eq!(
                    with_rows(&mut trial.world, &parts, entities.len(), set).is_ok(),
                    have_it
                );
                for (row, entity) in changed.filter(|_| have_it) {
                    let stored =
                        trial.oracle.entities.get_mut(&entity).unwrap().get_mut(&kind).unwrap();
                    stored.value = value + row as u32;
                    stored.changed = true;
                }
            }
            Self::Remove(_, kind) => {
                let id = kind.id(&trial.world);
                assert_eq!(trial.world.remove_ids_batch(&entities, &[id]).is_ok(), are_alive);
                changed.for_each(|(_, entity)| _ = trial.oracle.remove(entity, &[*kind]));
            }
            Self::Despawn(_) => {
                assert_eq!(trial.world.despawn_batch(&entities).is_ok(), are_alive);
                changed.for_each(|(_, entity)| _ = trial.oracle.despawn(entity));
            }
        }
    }
}
