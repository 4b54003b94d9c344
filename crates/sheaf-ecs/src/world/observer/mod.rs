//! Observers: callbacks that run when an entity's components change.

mod by_id;
mod notify;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

pub(super) use notify::{Due, Lost};

use crate::base::entity::Entity;
use crate::base::name::Short;
use crate::base::serial::next_serial;
use crate::query::Filter;
use crate::query::dynamic::Terms;
use crate::storage::bundle::Shape;
use crate::storage::component::{Component, ComponentIndex, Descriptor, Registry};
use crate::world::World;
use crate::world::staging::Commands;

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

type Callback = dyn FnMut(Entity, &World, &mut Commands) + Send;

struct Observer {
    trigger: Trigger,
    /// What it observes, and the callback's type.
    names: (String, &'static str),
    /// Whether it concerns a transient component, which only some peers may have.
    is_of_transient_component: bool,
    /// `None` in a fork, for an observer that it could not share.
    callback: Option<Mutex<Box<Callback>>>,
    /// Whether the callback owns something, such as a channel or an `Arc`. Through that, a fork could
    /// reach what belongs to its original.
    owns_captures: bool,
}

impl Observer {
    fn for_fork(self: &Arc<Self>) -> Arc<Self> {
        if !self.owns_captures {
            return self.clone();
        }
        Arc::new(Self {
            trigger: self.trigger.clone(),
            names: self.names.clone(),
            callback: None,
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
    listening: bool,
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
    /// The `on_get` observers, oldest first.
    getters: Vec<(ObserverId, ComponentIndex, Arc<by_id::Getter>)>,
}

impl Observers {
    /// Whether an observer or a log of removals concerns `component`.
    pub(in crate::world) fn attend_to(&self, component: ComponentIndex) -> bool {
        let audience = self.audiences.get(component.get());
        audience.is_some_and(|audience| audience.logs_removals || !audience.observers.is_empty())
    }

    /// Whether a despawn may concern an observer, whatever the entity's components are.
    pub(in crate::world) fn attend_to_every_entity(&self) -> bool {
        !self.match_empty.is_empty()
    }

    /// Whether there is an observer or a log of removals.
    #[inline]
    pub(crate) fn is_listening(&self) -> bool {
        self.listening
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

    pub(crate) fn ids(&self) -> Vec<ObserverId> {
        self.all.keys().copied().chain(self.getters.iter().map(|(id, ..)| *id)).collect()
    }

    /// The observers as a fork has them.
    pub(crate) fn for_forks(&self) -> Self {
        let all = self.all.iter().map(|(id, observer)| (*id, observer.for_fork())).collect();
        Self { all, ..self.clone() }
    }

    /// What an error calls the observer, if it is still there.
    pub(super) fn describe(&self, id: ObserverId) -> Option<Box<str>> {
        Some(self.all.get(&id)?.to_string().into())
    }

    fn audience(&mut self, component: ComponentIndex) -> &mut Audience {
        if self.audiences.len() <= component.get() {
            self.audiences.resize_with(component.get() + 1, Audience::default);
        }
        self.listening = true;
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
            let component = self.storage.components.register(Descriptor::of::<C>());
            let name = self.storage.components.info(component).name().to_owned();
            self.observe(Trigger::$trigger, &[component], name, observer)
        }
    )*};
}

impl World {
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
        self.observe_pattern::<F>(Trigger::Enter(Pattern::Typed(F::SHAPE)), observer)
    }

    /// Calls `observer` when an entity stops passing `F`, also by being despawned: before the
    /// change if that removes a component, and otherwise after it.
    pub fn on_exit<F: Filter>(
        &mut self,
        observer: impl FnMut(Entity, &World, &mut Commands) + Send + 'static,
    ) -> ObserverId {
        self.observe_pattern::<F>(Trigger::Exit(Pattern::Typed(F::SHAPE)), observer)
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
        let removed = observers.all.remove(&id);
        observers.spawn_calls.forget();
        observers.listening = !observers.all.is_empty() || observers.logs_removals;
        self.watched = observers.listening || self.journal.is_recording();
        removed.is_some()
    }

    /// Shares the observers of a world that numbers its components alike, unless this one has any.
    pub(crate) fn inherit_observers(&mut self, theirs: &Observers) {
        let own = &mut self.observers;
        if !own.all.is_empty() || !own.getters.is_empty() {
            return;
        }
        own.audiences
            .resize_with(own.audiences.len().max(theirs.audiences.len()), Audience::default);
        for (own, theirs) in own.audiences.iter_mut().zip(&theirs.audiences) {
            own.observers.clone_from(&theirs.observers);
        }
        own.all.clone_from(&theirs.all);
        own.match_empty.clone_from(&theirs.match_empty);
        own.getters.clone_from(&theirs.getters);
        own.revision += 1;
        own.listening |= !own.all.is_empty();
        self.watched |= own.listening;
    }

    fn observe_pattern<F: Filter>(
        &mut self,
        trigger: Trigger,
        observer: impl FnMut(Entity, &World, &mut Commands) + Send + 'static,
    ) -> ObserverId {
        const {
            assert!(
                !F::SHAPE.facts.reads_ticks,
                "a pattern cannot use `Added` or `Changed`; use `on_add` or `on_set`"
            );
            assert!(
                !<F::Cursor as crate::storage::bundle::Cursor>::LINKS,
                "a pattern cannot use `Related` or `Unrelated`, as links do not run observers"
            );
        }
        let mut components = Vec::new();
        F::SHAPE.each_mentioned(&mut |one| components.push(self.storage.components.register(one)));
        let name = Short(std::any::type_name::<F>()).to_string();
        self.observe(trigger, &components, name, observer)
    }

    fn observe<O: FnMut(Entity, &World, &mut Commands) + Send + 'static>(
        &mut self,
        trigger: Trigger,
        components: &[ComponentIndex],
        subject: String,
        observer: O,
    ) -> ObserverId {
        let id = ObserverId::next();
        for component in components {
            self.observers.audience(*component).observers.push((id, trigger.clone()));
        }
        if let Trigger::Enter(pattern) | Trigger::Exit(pattern) = &trigger
            && pattern.matches(&self.storage.components, &|_| false)
        {
            self.observers.match_empty.push((id, trigger.clone()));
        }
        let is_of_transient_component =
            components.iter().any(|one| self.storage.components.info(*one).transient);
        let names = (subject, std::any::type_name::<O>());
        let callback = Some(Mutex::new(Box::new(observer) as Box<Callback>));
        self.observers.spawn_calls.forget();
        let owns_captures = std::mem::needs_drop::<O>();
        self.observers.all.insert(
            id,
            Arc::new(Observer {
                trigger,
                names,
                is_of_transient_component,
                callback,
                owns_captures,
            }),
        );
        self.observers.listening = true;
        self.observers.revision += 1;
        self.watched = true;
        id
    }
}
