//! Observers keep a copy of the world from what they are told, which must equal the oracle.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use sheaf_ecs::ObserverId;
use sheaf_ecs::prelude::*;

use super::oracle::Oracle;
use super::parts::*;
use super::{Operation, Trial};

type Pattern = Or<((With<Plain>, Without<Loose>), Without<(Flag, Halves)>)>;

#[derive(Debug, Default, PartialEq)]
struct Heard {
    components: BTreeSet<(Entity, Kind)>,
    /// How many of each kind were set, less those replaced or removed.
    values: BTreeMap<Kind, usize>,
    matching: BTreeSet<Entity>,
}

impl Heard {
    fn of(oracle: &Oracle) -> Self {
        let mut heard = Self { values: Kind::ALL.map(|kind| (kind, 0)).into(), ..Self::default() };
        for (entity, row) in &oracle.entities {
            for kind in row.keys() {
                heard.components.insert((*entity, *kind));
                *heard.values.entry(*kind).or_default() += 1;
            }
            let has = |kind| row.contains_key(&kind);
            if (has(Kind::Plain) && !has(Kind::Loose)) || !(has(Kind::Flag) && has(Kind::Halves)) {
                heard.matching.insert(*entity);
            }
        }
        heard
    }
}

/// The observers of a trial, while it has them.
#[derive(Default)]
pub struct Watch {
    heard: Arc<Mutex<Heard>>,
    observers: Vec<ObserverId>,
}

impl Watch {
    pub fn check(&self, oracle: &Oracle) {
        if !self.observers.is_empty() {
            assert_eq!(*self.heard.lock().unwrap(), Heard::of(oracle));
        }
    }

    pub fn start_from(&self, oracle: &Oracle) {
        *self.heard.lock().unwrap() = Heard::of(oracle);
    }

    fn hear(
        &self,
        note: fn(&mut Heard, Entity, &World),
    ) -> impl FnMut(Entity, &World, &mut Commands) + Send + use<> {
        let heard = self.heard.clone();
        move |entity, world, _| note(&mut heard.lock().unwrap(), entity, world)
    }

    fn observe<C: Part>(&mut self, world: &mut World) {
        let ids = [
            world.on_add::<C>(
                self.hear(|heard, e, _| assert!(heard.components.insert((e, C::KIND)))),
            ),
            world.on_set::<C>(self.hear(|heard, e, world| {
                assert!(world.has::<C>(e) && heard.components.contains(&(e, C::KIND)));
                *heard.values.entry(C::KIND).or_default() += 1;
            })),
            world.on_replace::<C>(
                self.hear(|heard, _, _| *heard.values.entry(C::KIND).or_default() -= 1),
            ),
            world.on_remove::<C>(self.hear(|heard, e, world| {
                assert!(world.has::<C>(e) && heard.components.remove(&(e, C::KIND)));
                *heard.values.entry(C::KIND).or_default() -= 1;
            })),
        ];
        self.observers.extend(ids);
    }
}

/// Adds the observers, or removes them if they are there.
#[derive(Clone, Debug)]
pub struct Toggle;

pub fn strategy() -> impl Strategy<Value = Toggle> {
    Just(Toggle)
}

impl Operation for Toggle {
    fn apply(&self, Trial { world, oracle, watch, .. }: &mut Trial) {
        if !watch.observers.is_empty() {
            return watch.observers.drain(..).for_each(|id| assert!(world.unobserve(id)));
        }
        watch.start_from(oracle);
        for kind in Kind::ALL {
            with_type!(kind, |C| watch.observe::<C>(world));
        }
        let enter =
            world.on_enter::<Pattern>(watch.hear(|heard, e, _| assert!(heard.matching.insert(e))));
        let exit =
            world.on_exit::<Pattern>(watch.hear(|heard, e, _| assert!(heard.matching.remove(&e))));
        watch.observers.extend([enter, exit]);
    }
}
