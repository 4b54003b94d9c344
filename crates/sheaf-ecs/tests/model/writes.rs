//! Operations that change values in place, and that move the clock.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::DynamicQuery;

use super::oracle::Row;
use super::parts::*;
use super::{Operation, Trial};

#[derive(Clone, Debug)]
pub enum Write {
    /// Through `get_mut`, or `set_value`.
    One(Index, Kind),
    /// Through `&mut`, on the entities without `Needy`.
    Most(Kind),
    /// Through `Mut`, where the value is even.
    Even(Kind),
    /// Through the slices of a run-time column.
    Slices,
    /// Sets the resource, or removes it.
    Score(Option<u32>),
    Tick,
}

pub fn strategy() -> impl Strategy<Value = Write> {
    prop_oneof![
        3 => (any::<Index>(), Kind::any()).prop_map(|(who, kind)| Write::One(who, kind)),
        2 => Kind::any().prop_map(Write::Most),
        2 => Kind::any().prop_map(Write::Even),
        1 => Just(Write::Slices),
        1 => any::<Option<u32>>().prop_map(Write::Score),
        2 => Just(Write::Tick),
    ]
}

impl Operation for Write {
    fn apply(&self, trial: &mut Trial) {
        match *self {
            Self::One(who, kind) if kind.is_runtime() => {
                let (entity, id) = (trial.pick(who), kind.id(&trial.world));
                let old = trial.oracle.value(entity, kind);
                let done = trial.world.set_value(entity, id, "n", old.unwrap_or(0) + 1);
                assert_eq!(done.is_ok(), old.is_some());
                raise_in_oracle(trial, kind, &|one, _| one == entity);
            }
            Self::One(who, kind) => {
                let entity = trial.pick(who);
                with_type!(kind, |C| raise_one::<C>(&mut trial.world, entity), return);
                raise_in_oracle(trial, kind, &|one, _| one == entity);
            }
            Self::Most(kind) => {
                let world = &mut trial.world;
                with_type!(
                    kind,
                    |C| world.query_mut::<&mut C>().without::<Needy>().for_each(raise),
                    return
                );
                raise_in_oracle(trial, kind, &|_, row| !row.contains_key(&Kind::Needy));
            }
            Self::Even(kind) => {
                with_type!(kind, |C| raise_even::<C>(&mut trial.world), return);
                raise_in_oracle(trial, kind, &|_, row| row[&kind].value.is_multiple_of(2));
            }
            Self::Slices => {
                let id = Kind::Flat.id(&trial.world);
                let column = trial.world.column::<u32>(id, "n").unwrap();
                let query = DynamicQuery::new().all([id]);
                let raise = |values: &mut [u32]| values.iter_mut().for_each(|value| *value += 1);
                trial
                    .world
                    .select_mut(&query)
                    .unwrap()
                    .for_each_chunk(column.write(), raise)
                    .unwrap();
                raise_in_oracle(trial, Kind::Flat, &|_, _| true);
            }
            Self::Score(score) => {
                match (score, trial.world.resource_mut::<Score>()) {
                    (Some(new), Ok(old)) => old.0 = new,
                    (Some(new), _) => {
                        _ = trial.world.insert_resource(Score(new, Counted::default()))
                    }
                    (None, _) => _ = trial.world.remove_resource::<Score>(),
                }
                trial.oracle.score = score;
            }
            Self::Tick => {
                trial.since = trial.world.tick();
                trial.has_restored = false;
                for stored in trial.oracle.entities.values_mut().flat_map(Row::values_mut) {
                    (stored.added, stored.changed) = (false, false);
                }
            }
        }
    }
}

fn raise<C: Part>(part: &mut C) {
    *part = C::make(part.value() + 1);
}

fn raise_one<C: Part>(world: &mut World, entity: Entity) {
    if let Ok(mut part) = world.get_mut::<C>(entity) {
        raise::<C>(&mut part);
    }
}

fn raise_even<C: Part>(world: &mut World) {
    let parts = world.query_mut::<Mut<C>>().into_iter();
    parts.filter(|part| part.value().is_multiple_of(2)).for_each(|mut part| raise::<C>(&mut part));
}

fn raise_in_oracle(trial: &mut Trial, kind: Kind, is_written: &dyn Fn(Entity, &Row) -> bool) {
    for (entity, row) in &mut trial.oracle.entities {
        if row.contains_key(&kind) && is_written(*entity, row) {
            let stored = row.get_mut(&kind).unwrap();
            (stored.value, stored.changed) = (stored.value + u32::from(kind != Kind::Flag), true);
        }
    }
}
