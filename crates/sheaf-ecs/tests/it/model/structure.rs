//! Operations that spawn, despawn, add and remove.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;

use super::parts::*;
use super::{Operation, Trial};

#[derive(Clone, Debug)]
pub enum Structure {
    Spawn(Parts),
    SpawnDynamic(Parts),
    SpawnBatch(Vec<Parts>),
    SpawnAt {
        index: u32,
        generation: u32,
        parts: Parts,
    },
    /// Two bundles in one tuple, so that values overlap.
    Insert(Index, Parts, Parts),
    InsertDynamic(Index, Parts),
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
    let (who, parts) = (any::<Index>, Parts::any);
    let index = prop_oneof![0..24_u32, 4090..4100_u32, Just(u32::MAX - 1)];
    prop_oneof![
        6 => parts().prop_map(Spawn),
        3 => parts().prop_map(SpawnDynamic),
        3 => prop::collection::vec(parts(), 0..8).prop_map(SpawnBatch),
        4 => (index, 1..4_u32, parts()).prop_map(|(index, generation, parts)| SpawnAt { index, generation, parts }),
        8 => (who(), parts(), parts()).prop_map(|(who, first, last)| Insert(who, first, last)),
        4 => (who(), parts()).prop_map(|(who, parts)| InsertDynamic(who, parts)),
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
    fn spawned(&mut self, entity: Entity, parts: &Parts) {
        self.issue(entity);
        self.oracle.spawn(entity, parts);
    }
}

impl Operation for Structure {
    fn apply(&self, trial: &mut Trial) {
        let census = &trial.census.clone();
        match self {
            Self::Spawn(parts) => {
                let entity = trial.world.spawn(parts.typed(census));
                trial.spawned(entity, parts);
            }
            Self::SpawnDynamic(parts) => {
                let entity = trial.world.spawn_dynamic(&mut parts.dynamic(census));
                trial.spawned(entity, parts);
            }
            Self::SpawnBatch(batch) => {
                let ids = trial.world.spawn_batch(batch.iter().map(|parts| parts.typed(census)));
                assert_eq!(ids.len(), batch.len());
                ids.zip(batch).for_each(|(entity, parts)| trial.spawned(entity, parts));
            }
            Self::SpawnAt { index, generation, parts } => {
                let entity =
                    Entity::from_bits(u64::from(*generation) << 32 | u64::from(*index)).unwrap();
                let free = trial.ids.iter().filter(|old| old.index() == *index).all(|old| {
                    old.generation() < *generation && !trial.oracle.entities.contains_key(old)
                });
                assert_eq!(trial.world.spawn_at(entity, parts.typed(census)).is_ok(), free);
                if free {
                    trial.spawned(entity, parts);
                }
            }
            Self::Insert(who, first, last) => {
                let entity = trial.pick(*who);
                let done = trial.world.insert(entity, (first.typed(census), last.typed(census)));
                let values: Vec<_> = first.0.clone().into_iter().chain(last.0.clone()).collect();
                assert_eq!(done.ok(), trial.oracle.insert_in_order(entity, &values));
            }
            Self::InsertDynamic(who, parts) => {
                let entity = trial.pick(*who);
                let done = trial.world.insert_dynamic(entity, &mut parts.dynamic(census));
                assert_eq!(done.ok(), trial.oracle.insert(entity, parts));
            }
            Self::TryAdd(who, parts) => {
                let entity = trial.pick(*who);
                let clash = parts.0.keys().any(|kind| trial.oracle.value(entity, *kind).is_some());
                let expected = if clash { None } else { trial.oracle.insert(entity, parts) };
                assert_eq!(trial.world.try_add(entity, parts.typed(census)).ok(), expected);
            }
            Self::Remove(who, kind) => {
                let entity = trial.pick(*who);
                let done = with_type!(kind, |C| trial.world.remove::<C>(entity));
                assert_eq!(done.ok(), trial.oracle.remove(entity, &[*kind]));
            }
            Self::RemoveSeveral(who) => {
                let entity = trial.pick(*who);
                let done = trial.world.remove::<(Owned, Option<Halves>, LooseOwned)>(entity);
                let kinds = [Kind::Owned, Kind::Halves, Kind::LooseOwned];
                assert_eq!(done.ok(), trial.oracle.remove(entity, &kinds));
            }
            Self::Take(who, kind) => {
                let entity = trial.pick(*who);
                let taken =
                    with_type!(kind, |C| trial.world.take::<C>(entity).map(|part| part.value()));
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
                trial.oracle.entities.clear();
                trial.oracle.graph = Default::default();
            }
        }
    }
}
