//! Observers keep a copy of the world from what they are told, which must equal the oracle.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use sheaf_ecs::ObserverId;
use sheaf_ecs::prelude::*;

use super::connections::for_tie;
use super::graph::Tie;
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
    /// Each link's relation, as a number, and its ends.
    links: BTreeSet<(u8, Entity, Entity)>,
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
        let links = Tie::ALL.into_iter().flat_map(|tie| oracle.graph.of(tie));
        heard.links.extend(links.map(|link| (link.tie as u8, link.source, link.target)));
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

    /// Adds the observers to a world that holds what `oracle` does.
    pub fn start(&mut self, world: &mut World, oracle: &Oracle) {
        self.start_from(oracle);
        Kind::ALL.into_iter().for_each(|kind| self.observe(world, kind));
        Tie::ALL.into_iter().for_each(|tie| for_tie!(tie, observe_links(self, world, tie)));
        let enter = self.hear(|heard, e, _| assert!(heard.matching.insert(e)));
        let exit = self.hear(|heard, e, _| assert!(heard.matching.remove(&e)));
        self.observers.extend([world.on_enter::<Pattern>(enter), world.on_exit::<Pattern>(exit)]);
    }

    fn hear<F: Fn(&mut Heard, Entity, &World) + Send>(
        &self,
        note: F,
    ) -> impl FnMut(Entity, &World, &mut Commands) + Send + use<F> {
        let heard = self.heard.clone();
        move |entity, world, _| note(&mut heard.lock().unwrap(), entity, world)
    }

    fn observe(&mut self, world: &mut World, kind: Kind) {
        let id = kind.id(world);
        let add = self.hear(move |heard, e, _| assert!(heard.components.insert((e, kind))));
        let set = self.hear(move |heard, e, world| {
            assert!(kind.read(world, e).is_some() && heard.components.contains(&(e, kind)));
            *heard.values.entry(kind).or_default() += 1;
        });
        let replace = self.hear(move |heard, _, _| *heard.values.entry(kind).or_default() -= 1);
        let remove = self.hear(move |heard, e, world| {
            assert!(kind.read(world, e).is_some() && heard.components.remove(&(e, kind)));
            *heard.values.entry(kind).or_default() -= 1;
        });
        let ids = [
            world.on_add_id(id, add),
            world.on_set_id(id, set),
            world.on_replace_id(id, replace),
            world.on_remove_id(id, remove),
        ];
        self.observers.extend(ids.map(Result::unwrap));
    }
}

fn observe_links<R: Relation>(watch: &mut Watch, world: &mut World, tie: Tie) {
    let heard = watch.heard.clone();
    watch.observers.push(world.on_relate::<R>(move |source, target, world, _| {
        assert!(world.is_related::<R>(source, target));
        assert!(heard.lock().unwrap().links.insert((tie as u8, source, target)));
    }));
    let heard = watch.heard.clone();
    watch.observers.push(world.on_unrelate::<R>(move |source, target, world, _| {
        assert!(world.relation::<R>(source, target).is_ok());
        assert!(heard.lock().unwrap().links.remove(&(tie as u8, source, target)));
    }));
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
        watch.start(world, oracle);
    }
}
