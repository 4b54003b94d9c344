//! Operations that change values in place, and that move the clock.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;

use super::oracle::Row;
use super::parts::*;
use super::{Operation, Trial};

#[derive(Clone, Debug)]
pub enum Write {
    /// Through `get_mut`.
    One(Index, Kind),
    /// Through `&mut`, on the entities without `Needy`.
    Most(Kind),
    /// Through `Mut`, where the value is even.
    Even(Kind),
    Tick,
}

pub fn strategy() -> impl Strategy<Value = Write> {
    prop_oneof![
        (any::<Index>(), Kind::any()).prop_map(|(who, kind)| Write::One(who, kind)),
        Kind::any().prop_map(Write::Most),
        Kind::any().prop_map(Write::Even),
        Just(Write::Tick),
    ]
}

impl Operation for Write {
    fn apply(&self, trial: &mut Trial) {
        match *self {
            Self::One(_, kind) | Self::Most(kind) | Self::Even(kind) => {
                with_type!(kind, |C| self.write::<C>(trial));
            }
            Self::Tick => {
                trial.since = trial.world.tick();
                for stored in trial.oracle.entities.values_mut().flat_map(Row::values_mut) {
                    (stored.added, stored.changed) = (false, false);
                }
            }
        }
    }
}

impl Write {
    fn write<C: Part>(&self, trial: &mut Trial) {
        let census = trial.census.clone();
        let raise = |part: &mut C| *part = C::make(part.value() + 1, &census);
        let mut chosen = None;
        match self {
            Self::One(who, _) => {
                let entity = *chosen.insert(trial.pick(*who));
                if let Ok(mut part) = trial.world.get_mut::<C>(entity) {
                    raise(&mut part);
                }
            }
            Self::Most(_) => trial.world.query_mut::<&mut C>().without::<Needy>().for_each(raise),
            _ => {
                let parts = trial.world.query_mut::<Mut<C>>().into_iter();
                for mut part in parts.filter(|part| part.value().is_multiple_of(2)) {
                    raise(&mut part);
                }
            }
        }
        for (entity, row) in &mut trial.oracle.entities {
            let needy = row.contains_key(&Kind::Needy);
            let Some(stored) = row.get_mut(&C::KIND) else { continue };
            let written = match self {
                Self::One(..) => chosen == Some(*entity),
                Self::Most(_) => !needy,
                _ => stored.value.is_multiple_of(2),
            };
            if written {
                stored.value = C::make(stored.value + 1, &census).value();
                stored.changed = true;
            }
        }
    }
}
