//! Observers: callbacks that run when an entity's components or links change, or an event reaches it.

mod by_id;
mod events;
mod hooks;
mod links;
mod marks;
mod notify;

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

pub use events::{Bubble, Bubbling, EventObserver};
pub use hooks::Hooks;
pub(crate) use links::{LinkTurn, link_subject};
pub(crate) use notify::Callee;
pub(super) use notify::{Due, Lost};

use crate::base::entity::Entity;
use crate::base::memory::TypeMap;
use crate::base::name::Short;
use crate::base::serial::next_serial;
use crate::query::Filter;
use crate::query::dynamic::Terms;
use crate::storage::bundle::Shape;
use crate::storage::component::{Component, ComponentIndex, Descriptor, Registry};
use crate::storage::relation::RelationKey;
use crate::world::staging::Commands;
use crate::world::{Guard, World};

/// Identifies an observer, for [`World::unobserve`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObserverId(u64);

impl ObserverId {
    fn next() -> Self {
        Self(next_serial())
    }
}

#[derive(Clone)]
pub(crate) enum Trigger {
    Add,
    Set,
    Replace,
    Remove,
    Enter(Pattern),
    Exit(Pattern),
    Link(RelationKey, LinkTurn),
    Event(TypeId),
}

impl Trigger {
    fn event(&self) -> Option<TypeId> {
        if let Self::Event(event) = self { Some(*event) } else { None }
    }
}

/// A condition on which components an entity has.
#[derive(Clone)]
pub(crate) enum Pattern {
    Typed(&'static Shape),
    Dynamic(Arc<Terms>),
}

impl Pattern {
    fn matches(&self, components: &Registry, has: &dyn Fn(ComponentIndex) -> bool) -> bool {
        match self {
            Self::Typed(shape) => shape.matches(&|one| has(components.index_of(one.type_id))),
            Self::Dynamic(terms) => terms.matches(has),
        }
    }
}

/// What an observer is to be told of.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Subject {
    trigger: Trigger,
    /// The components whose changes can concern it.
    components: Vec<ComponentIndex>,
    name: String,
    /// Whether it is a transient component or event, which only some peers may have.
    is_transient: bool,
}

/// What an observer is told.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Notice<'a> {
    pub(crate) entity: Entity,
    /// The target, if it is told of a link from the entity.
    pub(crate) target: Entity,
    pub(crate) event: Option<&'a mut dyn Any>,
}

impl Notice<'_> {
    #[inline]
    fn of(entity: Entity) -> Self {
        Self { entity, target: Entity::DANGLING, event: None }
    }
}

type Reading = dyn FnMut(Notice<'_>, &World, &mut Commands) -> Bubble + Send;

/// It also gets the name by which it may change only what is transient, if so.
pub(crate) type Writing =
    dyn FnMut(Notice<'_>, &mut Guard<'_>, Option<&'static str>) -> Bubble + Send;

enum Callback {
    Reading(Mutex<Box<Reading>>),
    /// One that takes system parameters. It may write values in place, but changes no structure.
    Writing(Arc<Mutex<Box<Writing>>>),
}

struct Observer {
    trigger: Trigger,
    /// What it observes, and the callback's type.
    names: (String, &'static str),
    /// Whether it concerns something transient, which only some peers may have.
    is_of_transient: bool,
    /// `None` in a fork, for an observer that it could not share.
    callback: Option<Callback>,
    /// The types of the components and resources that it can write in place.
    writes: Vec<TypeId>,
    /// Whether the callback owns something, such as a channel or an `Arc`. Through that, a fork could
    /// reach what belongs to its original.
    owns_captures: bool,
}

impl Observer {
    /// Its name, if it may change only what is transient when its cause `is_transient` or not.
    #[inline]
    fn presenter(&self, is_transient: bool) -> Option<&'static str> {
        (self.is_of_transient || is_transient).then_some(self.names.1)
    }

    fn for_fork(self: &Arc<Self>) -> Arc<Self> {
        if !self.owns_captures {
            return self.clone();
        }
        Arc::new(Self {
            trigger: self.trigger.clone(),
            names: self.names.clone(),
            callback: None,
            writes: self.writes.clone(),
            owns_captures: false,
            ..**self
        })
    }
}

impl fmt::Display for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.trigger {
            Trigger::Add => "on_add",
            Trigger::Set => "on_set",
            Trigger::Replace => "on_replace",
            Trigger::Remove => "on_remove",
            Trigger::Enter(_) => "on_enter",
            Trigger::Exit(_) => "on_exit",
            Trigger::Link(_, LinkTurn::Relate) => "on_relate",
            Trigger::Link(_, LinkTurn::Unrelate) => "on_unrelate",
            Trigger::Event(_) => "on_event",
        };
        write!(f, "`{verb}::<{}>` ({})", self.names.0, self.names.1)
    }
}

/// Who wants to hear of one component.
#[derive(Clone, Default)]
struct Audience {
    observers: Vec<(ObserverId, Trigger)>,
    /// Whether systems read its removals.
    logs_removals: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Observers {
    /// Changes whenever an observer comes or goes.
    revision: u64,
    /// Whether there is a log of removals, or an observer of anything but events.
    watches_changes: bool,
    /// Whether systems read the removals of any component.
    logs_removals: bool,
    /// An entity that is about to be despawned, and what to log for it instead of its components.
    lost_instead: Option<(Entity, Lost)>,
    all: BTreeMap<ObserverId, Arc<Observer>>,
    spawn_calls: notify::SpawnCalls,
    /// By component index.
    audiences: Vec<Audience>,
    /// The patterns that match an entity without any component, so that every spawn concerns them.
    match_empty: Vec<(ObserverId, Trigger)>,
    /// The observers of links, oldest first.
    of_links: Vec<(RelationKey, LinkTurn, ObserverId)>,
    /// The links that were made, and that their observers have yet to hear of.
    new_links: Vec<(RelationKey, [Entity; 2])>,
    /// The calls of `track_links` that were made. Each has added two observers.
    link_trackers: Vec<fn(&mut World)>,
    of_events: TypeMap<Option<Arc<events::EventAudience>>>,
    /// The `on_get` observers, oldest first.
    getters: Vec<(ObserverId, ComponentIndex, Arc<by_id::Getter>)>,
}

impl Observers {
    /// Whether a despawn may concern an observer, whatever the entity's components are.
    pub(in crate::world) fn attend_to_every_entity(&self) -> bool {
        !self.match_empty.is_empty()
    }

    /// Whether any change to an entity may have to be reported.
    #[inline]
    pub(super) fn watches_changes(&self) -> bool {
        self.watches_changes
    }

    pub(super) fn log_removals(&mut self, component: ComponentIndex) {
        self.audience(component).logs_removals = true;
        self.logs_removals = true;
    }

    /// Whether systems read the removals of any component.
    #[inline]
    pub(super) fn logs_any_removals(&self) -> bool {
        self.logs_removals
    }

    pub(super) fn logs_removals_of(&self, component: ComponentIndex) -> bool {
        self.audiences.get(component.get()).is_some_and(|audience| audience.logs_removals)
    }

    #[inline]
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// The types of the components and resources that any observer can write in place.
    pub(super) fn written_types(&self) -> Vec<TypeId> {
        self.all.values().flat_map(|observer| &observer.writes).copied().collect()
    }

    pub(crate) fn ids(&self) -> Vec<ObserverId> {
        self.all.keys().copied().chain(self.getters.iter().map(|(id, ..)| *id)).collect()
    }

    /// The observers as a fork has them.
    pub(crate) fn for_forks(&self) -> Self {
        let all = self.all.iter().map(|(id, observer)| (*id, observer.for_fork())).collect();
        let mut shared = Self { all, ..self.clone() };
        let events = self.all.values().filter_map(|observer| observer.trigger.event());
        events.for_each(|event| shared.gather_audience(event));
        shared
    }

    fn audience(&mut self, component: ComponentIndex) -> &mut Audience {
        if self.audiences.len() <= component.get() {
            self.audiences.resize_with(component.get() + 1, Audience::default);
        }
        self.watches_changes = true;
        &mut self.audiences[component.get()]
    }
}

macro_rules! component_observers {
    ($($(#[$doc:meta])* $method:ident $trigger:ident)*) => {$(
        $(#[$doc])*
        pub fn $method<C: Component>(
            &mut self,
            observer: impl FnMut(Entity, &World, &mut Commands) + Send + 'static,
        ) -> ObserverId {
            let subject = self.component_subject(Descriptor::of::<C>(), Trigger::$trigger);
            self.observe_entities(subject, observer)
        }
    )*};
}

impl World {
    /// Whether a change has more to do than to be made.
    #[inline(always)]
    pub(super) fn is_watched(&self) -> bool {
        self.storage.components.is_watched
    }

    /// Marks an observer as running, and hides what it must not see, until the result is dropped.
    #[inline]
    fn begin_observing(&self, presenter: Option<&'static str>) -> impl Sized {
        (self.activity.observe(), self.storage.visibility.while_hiding(presenter.is_none()))
    }

    /// Whether there is an observer, a hook or a log of removals.
    #[inline]
    pub(super) fn is_listening(&self) -> bool {
        let observers = &self.observers;
        observers.watches_changes || !observers.all.is_empty() || self.storage.components.has_hooks
    }

    /// Whether an observer, a hook or a log of removals concerns `component`.
    pub(super) fn attends_to(&self, component: ComponentIndex) -> bool {
        let audience = self.observers.audiences.get(component.get());
        audience.is_some_and(|audience| audience.logs_removals || !audience.observers.is_empty())
            || Hooks::of(self.storage.components.info(component)).is_some()
    }

    /// What an error calls the observer or the hook, if it is still there.
    pub(super) fn describe_callee(&self, callee: Callee) -> Option<Box<str>> {
        match callee {
            Callee::Hook(hook) => Some(hook.describe(&self.storage.components).into()),
            Callee::Observer(id) => Some(self.observers.all.get(&id)?.to_string().into()),
        }
    }

    component_observers! {
        /// Calls `observer` after an entity gains `C`.
        ///
        /// Like every observer, it reads the world and stages commands, which apply before the call
        /// or barrier that triggered it returns. Observers of one kind run oldest first.
        on_add Add
        /// Calls `observer` after a value of `C` is stored by a spawn, an insert or `set_value`,
        /// and after any `on_add`. A write through `&mut` does not count.
        on_set Set
        /// Calls `observer` before an entity's `C` is overwritten, while the old value is there.
        on_replace Replace
        /// Calls `observer` before an entity loses `C`, also by being despawned, while all of its
        /// components are there.
        on_remove Remove
    }

    /// Calls `observer` after an entity begins to pass `F`, which is made of `With`, `Without`,
    /// `Or` and tuples. Entities that pass it already are not reported.
    pub fn on_enter<F: Filter>(
        &mut self,
        observer: impl FnMut(Entity, &World, &mut Commands) + Send + 'static,
    ) -> ObserverId {
        let subject = self.pattern_subject::<F>(Trigger::Enter);
        self.observe_entities(subject, observer)
    }

    /// Calls `observer` when an entity stops passing `F`, also by being despawned: before the
    /// change if that removes a component, and otherwise after it.
    pub fn on_exit<F: Filter>(
        &mut self,
        observer: impl FnMut(Entity, &World, &mut Commands) + Send + 'static,
    ) -> ObserverId {
        let subject = self.pattern_subject::<F>(Trigger::Exit);
        self.observe_entities(subject, observer)
    }

    /// Removes an observer. Returns false if this world has no such observer.
    pub fn unobserve(&mut self, id: ObserverId) -> bool {
        let observers = &mut self.observers;
        observers.revision += 1;
        if let Some(position) = observers.getters.iter().position(|(listed, ..)| *listed == id) {
            drop(observers.getters.remove(position));
            return true;
        }
        let lists = observers.audiences.iter_mut().map(|audience| &mut audience.observers);
        for list in lists.chain([&mut observers.match_empty]) {
            list.retain(|(listed, _)| *listed != id);
        }
        observers.of_links.retain(|(.., listed)| *listed != id);
        let removed = observers.all.remove(&id);
        if let Some(event) = removed.as_ref().and_then(|removed| removed.trigger.event()) {
            observers.gather_audience(event);
        }
        observers.spawn_calls.forget();
        observers.watches_changes = observers.logs_removals
            || observers.all.values().any(|other| other.trigger.event().is_none());
        let components = &mut self.storage.components;
        components.is_watched =
            observers.watches_changes || components.has_hooks || self.journal.is_recording();
        removed.is_some()
    }

    /// Shares the observers of a world that numbers its components alike, unless this one has any.
    /// Links that either world tracks are tracked in any case, since no user sees an observer in that.
    pub(crate) fn inherit_observers(&mut self, theirs: &Observers) {
        let own = &self.observers;
        let trackers = [&*theirs.link_trackers, &*own.link_trackers].concat();
        if own.all.len() == 2 * own.link_trackers.len() && own.getters.is_empty() {
            self.replace_observers(theirs);
        }
        trackers.into_iter().for_each(|track| track(self));
    }

    fn replace_observers(&mut self, theirs: &Observers) {
        let own = &mut self.observers;
        own.link_trackers.clone_from(&theirs.link_trackers);
        own.audiences
            .resize_with(own.audiences.len().max(theirs.audiences.len()), Audience::default);
        for (own, theirs) in own.audiences.iter_mut().zip(&theirs.audiences) {
            own.observers.clone_from(&theirs.observers);
        }
        own.all.clone_from(&theirs.all);
        own.match_empty.clone_from(&theirs.match_empty);
        own.of_links.clone_from(&theirs.of_links);
        own.of_events.clone_from(&theirs.of_events);
        own.getters.clone_from(&theirs.getters);
        own.revision += 1;
        own.watches_changes |= theirs.watches_changes;
        self.storage.components.is_watched |= own.watches_changes;
    }

    pub(crate) fn component_subject(
        &mut self,
        component: &'static Descriptor,
        trigger: Trigger,
    ) -> Subject {
        let component = self.storage.components.register(component);
        let name = self.storage.components.info(component).name().to_owned();
        self.subject(trigger, vec![component], name)
    }

    pub(crate) fn pattern_subject<F: Filter>(
        &mut self,
        trigger: fn(Pattern) -> Trigger,
    ) -> Subject {
        const {
            assert!(
                !F::SHAPE.facts.reads_ticks,
                "a pattern cannot use `Added` or `Changed`; use `on_add` or `on_set`"
            );
            assert!(
                !<F::Cursor as crate::storage::bundle::Cursor>::LINKS,
                "a pattern cannot follow links; use `on_relate` or `on_unrelate`"
            );
        }
        let mut components = Vec::new();
        F::SHAPE.each_mentioned(&mut |one| components.push(self.storage.components.register(one)));
        let name = Short(std::any::type_name::<F>()).to_string();
        self.subject(trigger(Pattern::Typed(F::SHAPE)), components, name)
    }

    fn subject(&self, trigger: Trigger, components: Vec<ComponentIndex>, name: String) -> Subject {
        let is_transient =
            components.iter().any(|one| self.storage.components.info(*one).transient);
        Subject { trigger, components, name, is_transient }
    }

    fn observe_entities<O: FnMut(Entity, &World, &mut Commands) + Send + 'static>(
        &mut self,
        subject: Subject,
        mut observer: O,
    ) -> ObserverId {
        self.add_reading::<O>(subject, move |notice, world, commands| {
            observer(notice.entity, world, commands);
            Bubble::Continue
        })
    }

    /// `callback` calls the user's `O`.
    fn add_reading<O>(
        &mut self,
        subject: Subject,
        callback: impl FnMut(Notice<'_>, &World, &mut Commands) -> Bubble + Send + 'static,
    ) -> ObserverId {
        let callback = Callback::Reading(Mutex::new(Box::new(callback)));
        self.add_observer(
            subject,
            callback,
            Vec::new(),
            std::any::type_name::<O>(),
            std::mem::needs_drop::<O>(),
        )
    }

    /// `callback` calls the user's `O`.
    pub(crate) fn add_writing<O>(
        &mut self,
        subject: Subject,
        writes: Vec<TypeId>,
        callback: Box<Writing>,
    ) -> ObserverId {
        let callback = Callback::Writing(Arc::new(Mutex::new(callback)));
        self.add_observer(
            subject,
            callback,
            writes,
            std::any::type_name::<O>(),
            std::mem::needs_drop::<O>(),
        )
    }

    /// `path` is that of the user's function or closure.
    fn add_observer(
        &mut self,
        Subject { trigger, components, name, is_transient }: Subject,
        callback: Callback,
        writes: Vec<TypeId>,
        path: &'static str,
        owns_captures: bool,
    ) -> ObserverId {
        let id = ObserverId::next();
        let observers = &mut self.observers;
        for component in components {
            observers.audience(component).observers.push((id, trigger.clone()));
        }
        match &trigger {
            Trigger::Enter(pattern) | Trigger::Exit(pattern)
                if pattern.matches(&self.storage.components, &|_| false) =>
            {
                observers.match_empty.push((id, trigger.clone()));
            }
            Trigger::Link(relation, turn) => observers.of_links.push((*relation, *turn, id)),
            _ => {}
        }
        let event = trigger.event();
        observers.watches_changes |= event.is_none();
        observers.spawn_calls.forget();
        observers.revision += 1;
        let observer = Observer {
            trigger,
            names: (name, path),
            is_of_transient: is_transient,
            callback: Some(callback),
            writes,
            owns_captures,
        };
        observers.all.insert(id, Arc::new(observer));
        event.into_iter().for_each(|event| observers.gather_audience(event));
        self.storage.components.is_watched |= observers.watches_changes;
        id
    }
}
