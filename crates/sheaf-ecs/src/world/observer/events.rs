//! Events that are aimed at an entity, and may bubble up a tree from there.

use std::any::{Any, TypeId, type_name};
use std::sync::{Arc, MutexGuard};

use smallvec::SmallVec;

use super::notify::lock;
use super::{
    Callback, Callee, Notice, Observer, ObserverId, Observers, Reading, Subject, Trigger, Writing,
};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::name::Short;
use crate::storage::relation::{RelationKey, TreeRelation};
use crate::world::journal::Entry;
use crate::world::staging::Commands;
use crate::world::{Guard, World};

/// What an observer of an event may return. One that returns nothing lets the event go on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Bubble {
    /// The event goes on to the next entity up, if its type bubbles.
    #[default]
    Continue,
    /// The entity's other observers still hear of the event, but no entity above it does.
    Stop,
}

impl From<()> for Bubble {
    #[inline(always)]
    fn from((): ()) -> Self {
        Self::Continue
    }
}

/// A function or closure that [`World::on_event`] takes: one of an entity, the event, the world and
/// commands, which returns nothing or a [`Bubble`].
pub trait EventObserver<E>:
    FnMut(Entity, &mut E, &World, &mut Commands) -> <Self as EventObserver<E>>::Outcome + Send + 'static
{
    #[doc(hidden)]
    type Outcome: Into<Bubble>;
}

impl<E, F, O: Into<Bubble>> EventObserver<E> for F
where
    F: FnMut(Entity, &mut E, &World, &mut Commands) -> O + Send + 'static,
{
    type Outcome = O;
}

/// What `#[event(bubbles = R)]` says of an event type.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Bubbling {
    event: TypeId,
    relation: TypeId,
}

inventory::collect!(Bubbling);

impl Bubbling {
    /// Has events of type `E` go from source to target along `R`.
    pub const fn along<E: 'static, R: TreeRelation>() -> Self {
        const { R::RULES.assert_tree() };
        Self { event: TypeId::of::<E>(), relation: TypeId::of::<R>() }
    }
}

/// Who wants to hear of one type of event. A delivery holds it while the observers have the world.
pub(super) struct EventAudience {
    /// Oldest first.
    observers: Vec<(ObserverId, Arc<Observer>)>,
    /// The relation that the event bubbles along.
    relation: Option<RelationKey>,
}

impl Observers {
    /// Brings the audience of one type of event up to date with the list of all observers.
    pub(super) fn gather_audience(&mut self, event: TypeId) {
        let listening = self.all.iter().filter(|(_, one)| one.trigger.event() == Some(event));
        let observers: Vec<_> = listening.map(|(id, observer)| (*id, observer.clone())).collect();
        let bubbling = inventory::iter::<Bubbling>().find(|bubbling| bubbling.event == event);
        let relation = bubbling.map(|bubbling| bubbling.relation.into());
        *self.of_events.get_or_insert(event) =
            (!observers.is_empty()).then(|| Arc::new(EventAudience { observers, relation }));
    }
}

/// An observer's callback, which is locked once for all the entities that an event reaches.
enum Locked<'a> {
    Reading(MutexGuard<'a, Box<Reading>>),
    Writing(MutexGuard<'a, Box<Writing>>),
}

impl World {
    /// Calls `observer` with each entity that a [triggered](Self::trigger) `E` reaches, and with the
    /// event, which it may change for those after it.
    ///
    /// The observer returns nothing, or a [`Bubble`] that can stop the event.
    pub fn on_event<E: Send + Sync + 'static>(
        &mut self,
        observer: impl EventObserver<E>,
    ) -> ObserverId {
        let subject = self.event_subject::<E>();
        self.observe_events(subject, observer)
    }

    /// Calls the observers of `E` for `entity`, oldest first. If the type has `#[event(bubbles = R)]`,
    /// it then does so for each ancestor along `R`, until an observer stops the event.
    ///
    /// The observers' commands apply before this returns. It calls nothing, and returns false, if the
    /// entity is dead. The event is not kept, so no [`EventReader`](crate::EventReader) gets it.
    #[inline]
    pub fn trigger<E: Send + Sync + 'static>(
        &mut self,
        entity: impl Into<Entity>,
        event: E,
    ) -> bool {
        self.trigger_as(entity.into(), event, false).is_ok()
    }

    /// `presents` says whether the observers may change only what is transient.
    #[inline]
    fn trigger_as<E: Send + Sync + 'static>(
        &mut self,
        entity: Entity,
        mut event: E,
        presents: bool,
    ) -> Result<()> {
        let mut world = self.guard();
        world.locate(entity)?;
        if world.journal.is_muted() {
            world.world.journal.record(Entry::Triggered { entity, event: Box::new(event) });
        } else {
            world.deliver(entity, TypeId::of::<E>(), &mut event, presents);
        }
        world.finish();
        Ok(())
    }

    pub(crate) fn event_subject<E: Send + Sync + 'static>(&self) -> Subject {
        Subject {
            trigger: Trigger::Event(TypeId::of::<E>()),
            components: Vec::new(),
            name: Short(type_name::<E>()).to_string(),
            is_transient: self.written_by_event::<E>().0.is_none(),
        }
    }

    fn observe_events<E: 'static, O: EventObserver<E>>(
        &mut self,
        subject: Subject,
        mut observer: O,
    ) -> ObserverId {
        self.add_reading::<O>(subject, move |notice, world, commands| {
            observer(notice.entity, notice.into_event(), world, commands).into()
        })
    }
}

impl Commands<'_> {
    /// Stages [`World::trigger`]. If the entity is dead by then, the barrier's report lists that.
    ///
    /// Where these commands may change only what is transient, so may the event's observers.
    #[inline]
    pub fn trigger<E: Send + Sync + 'static>(&mut self, entity: impl Into<Entity>, event: E) {
        let entity = entity.into();
        let presents = self.presents();
        self.queue_undoable(move |world| world.trigger_as(entity, event, presents));
    }
}

impl<'a> Notice<'a> {
    #[inline]
    pub(crate) fn into_event<E: 'static>(self) -> &'a mut E {
        let event = self.event.and_then(|event| event.downcast_mut());
        event.expect("an observer is listed under the type of its events")
    }
}

impl Guard<'_> {
    /// Takes an event of the type `kind` to a live entity, and then to those above it. Observers
    /// change neither the links nor the list of observers, so its path is fixed from the start.
    pub(in crate::world) fn deliver(
        &mut self,
        first: Entity,
        kind: TypeId,
        event: &mut dyn Any,
        presents: bool,
    ) {
        let Some(audience) = self.observers.of_events.get(kind).clone() else { return };
        let mut calls = SmallVec::<[_; 4]>::new();
        // Forks share observers, and cannot deadlock since all lock them oldest first.
        for (id, observer) in &audience.observers {
            self.before_call(Callee::Observer(*id));
            let presenter = observer.presenter(presents || first.is_transient());
            match &observer.callback {
                Some(Callback::Reading(callback)) => {
                    calls.push((Locked::Reading(lock(callback)), presenter));
                }
                Some(Callback::Writing(callback)) => {
                    calls.push((Locked::Writing(lock(callback)), presenter));
                }
                None => self.miss_observer(*id, presenter),
            }
        }
        let calls = calls.as_mut_slice();
        let tree = audience.relation.and_then(|key| self.storage.relations.position_by_key(key));
        let mut next = Some(first);
        while let Some(entity) = next {
            let mut goes_on = true;
            for (callback, presenter) in &mut *calls {
                let notice = Notice { event: Some(&mut *event), ..Notice::of(entity) };
                let verdict = match callback {
                    Locked::Reading(callback) => {
                        let (world, (), mut commands) =
                            self.world.with_reactions(|_| ((), *presenter));
                        let _observing = world.begin_observing(*presenter);
                        callback(notice, world, &mut commands)
                    }
                    Locked::Writing(callback) => callback(notice, self, *presenter),
                };
                goes_on &= verdict == Bubble::Continue;
            }
            let relations = &self.storage.relations;
            next = tree.filter(|_| goes_on).and_then(|tree| relations.target_at(tree, entity));
        }
    }
}
