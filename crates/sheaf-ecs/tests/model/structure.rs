//! Operations that spawn, despawn, add and remove.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;

use super::bundles::{Cargo, Door, Form};
use super::parts::*;
use super::{Operation, Trial};

#[derive(Clone, Debug)]
pub enum Structure {
    Spawn(Cargo),
    /// All of one form.
    SpawnBatch(Vec<Cargo>),
    SpawnAt {
        index: u32,
        generation: u32,
        parts: Parts,
    },
    Insert(Index, Cargo),
    /// Two bundles in one tuple, so that values overlap.
    InsertBoth(Index, Parts, Parts),
    TryAdd(Index, Parts),
    Remove(Index, Kind),
    RemoveSeveral(Index),
    Take(Index, Kind),
    Despawn(Index),
    Shrink,
    Clear,
}

pub fn strategy() -> impl Strategy<Value = Structure> {
    use Structure::*;
    let (who, parts) = (any::<Index>, Parts::any_typed);
    let index = prop_oneof![0..24_u32, 4090..4100_u32, Just(u32::MAX - 1)];
    let batch = |form| prop::collection::vec(Cargo::any(form), 0..8).prop_map(SpawnBatch);
    prop_oneof![
        12 => Cargo::any(Form::ALL).prop_map(Spawn),
        5 => prop_oneof![batch(&[Form::Optional]), batch(&[Form::Tuple]), batch(&[Form::Prefab])],
        4 => (index, 1..4_u32, parts()).prop_map(|(index, generation, parts)| SpawnAt { index, generation, parts }),
        8 => (who(), Cargo::any(Form::INSERTED)).prop_map(|(who, cargo)| Insert(who, cargo)),
        4 => (who(), parts(), parts()).prop_map(|(who, first, last)| InsertBoth(who, first, last)),
        4 => (who(), parts()).prop_map(|(who, parts)| TryAdd(who, parts)),
        6 => (who(), Kind::any()).prop_map(|(who, kind)| Remove(who, kind)),
        3 => who().prop_map(RemoveSeveral),
        6 => (who(), Kind::any()).prop_map(|(who, kind)| Take(who, kind)),
        8 => who().prop_map(Despawn),
        2 => Just(Shrink),
        1 => Just(Clear),
    ]
}

impl Trial {
    pub(super) fn spawned(&mut self, entity: Entity, cargo: &Cargo) {
        let child = self.world.children(entity).next();
        cargo.spawned(&mut self.oracle, entity, child).into_iter().for_each(|id| self.issue(id));
    }
}

impl Operation for Structure {
    fn apply(&self, trial: &mut Trial) {
        match self {
            Self::Spawn(cargo) => {
                let dynamic = cargo.dynamic(&trial.world);
                let entity = trial.world.spawn_cargo(cargo, dynamic);
                trial.spawned(entity, cargo);
            }
            Self::SpawnBatch(batch) => {
                let kits = batch.iter().map(|cargo| cargo.parts.typed());
                let ids = match batch.first().map(|cargo| cargo.form) {
                    Some(Form::Tuple) => trial.world.spawn_batch(batch.iter().map(Cargo::tuple)),
                    Some(Form::Prefab) => trial.world.spawn_prefab_batch("prefab", kits).unwrap(),
                    _ => trial.world.spawn_batch(kits),
                };
                assert_eq!(ids.len(), batch.len());
                ids.zip(batch).for_each(|(entity, cargo)| trial.spawned(entity, cargo));
            }
            Self::SpawnAt { index, generation, parts } => {
                let index = index.checked_add(trial.first_index).unwrap_or(*index);
                let entity =
                    Entity::from_bits(u64::from(*generation) << 32 | u64::from(index)).unwrap();
                let free = trial.ids.iter().filter(|old| old.index() == index).all(|old| {
                    old.generation() < *generation && !trial.oracle.entities.contains_key(old)
                });
                assert_eq!(trial.world.spawn_at(entity, parts.typed()).is_ok(), free);
                if free {
                    trial.issue(entity);
                    trial.oracle.spawn(entity, parts);
                }
            }
            Self::Insert(who, cargo) => {
                let (entity, dynamic) = (trial.pick(*who), cargo.dynamic(&trial.world));
                let done = trial.world.insert_cargo(entity, cargo, dynamic);
                assert_eq!(done.ok(), trial.oracle.insert(entity, &cargo.parts));
            }
            Self::InsertBoth(who, first, last) => {
                let entity = trial.pick(*who);
                let done = trial.world.insert(entity, (first.typed(), last.typed()));
                let values: Vec<_> = first.0.clone().into_iter().chain(last.0.clone()).collect();
                assert_eq!(done.ok(), trial.oracle.insert_in_order(entity, &values));
            }
            Self::TryAdd(who, parts) => {
                let entity = trial.pick(*who);
                let clash = parts.0.keys().any(|kind| trial.oracle.value(entity, *kind).is_some());
                let expected = if clash { None } else { trial.oracle.insert(entity, parts) };
                assert_eq!(trial.world.try_add(entity, parts.typed()).ok(), expected);
            }
            Self::Remove(who, kind) => {
                let (entity, id) = (trial.pick(*who), kind.id(&trial.world));
                let world = &mut trial.world;
                let done = with_type!(
                    kind,
                    |C| world.remove::<C>(entity),
                    world.remove_ids(entity, &[id])
                );
                assert_eq!(done.ok(), trial.oracle.remove(entity, &[*kind]));
            }
            Self::RemoveSeveral(who) => {
                let entity = trial.pick(*who);
                let done = trial.world.remove::<(Owned, Option<Halves>, LooseOwned)>(entity);
                let kinds = [Kind::Owned, Kind::Halves, Kind::LooseOwned];
                assert_eq!(done.ok(), trial.oracle.remove(entity, &kinds));
            }
            Self::Take(who, kind) => {
                let (entity, world) = (trial.pick(*who), &mut trial.world);
                let taken =
                    with_type!(kind, |C| world.take::<C>(entity).map(|part| part.value()), return);
                assert_eq!(taken.ok(), trial.oracle.value(entity, *kind));
                trial.oracle.remove(entity, &[*kind]);
            }
            Self::Despawn(who) => {
                let entity = trial.pick(*who);
                assert_eq!(trial.world.despawn(entity).ok(), trial.oracle.despawn(entity));
            }
            Self::Shrink => trial.world.shrink_to_fit(),
            Self::Clear => {
                trial.world.clear();
                trial.oracle.clear();
            }
        }
    }
}
