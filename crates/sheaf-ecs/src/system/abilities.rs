//! What can be done with the types of events and `Local`s, which need no trait of Sheaf's.
//!
//! Generic code cannot ask whether a type is `Clone`, so the answers are kept by type: the derives
//! submit theirs when linking, common types are listed here, and a world can be told of others.

use std::any::{Any, type_name};
use std::time::Duration;

use crate::component::{Abilities, Lacks, Probe};
use crate::entity::Entity;
use crate::memory::Tick;
use crate::name::Short;
use crate::schema::Data;
use crate::world::World;

/// The [`Abilities`] of some type.
type Erased = &'static (dyn Any + Send + Sync);

/// What `#[derive(Event)]` or `#[derive(Local)]` found out about a type.
pub struct Derived(pub Erased);

inventory::collect!(Derived);

macro_rules! plain_values {
    (@one $value:ty) => {
        &Abilities { clone: Probe::<$value>::CLONE, data: Probe::<$value>::DATA, ..Abilities::NONE }
    };
    ($($value:ty),*) => {
        &[$(plain_values!(@one $value), plain_values!(@one Option<$value>), plain_values!(@one Vec<$value>)),*]
    };
}

static PLAIN_VALUES: &[Erased] = plain_values!(
    bool, char, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64, String, Duration,
    Entity, Tick
);

/// The abilities that one world was told of.
#[derive(Default)]
pub(crate) struct Catalogue(Vec<Erased>);

impl Catalogue {
    /// O(known types), so it is for use once per type and snapshot, not per value.
    pub(crate) fn abilities<T: 'static>(&self) -> &'static Abilities<T> {
        let derived = inventory::iter::<Derived>().map(|derived| derived.0);
        let mut known = self.0.iter().copied().chain(derived).chain(PLAIN_VALUES.iter().copied());
        known.find_map(|one| one.downcast_ref()).unwrap_or(const { &Abilities::NONE })
    }

    pub(super) fn describe<T: 'static>(&self) -> SystemData {
        let abilities = self.abilities::<T>();
        SystemData {
            name: abilities.name.map_or_else(|| Short(type_name::<T>()).to_string(), Into::into),
            system: None,
            is_clone: abilities.clone.is_some(),
            is_data: abilities.data.is_some(),
            is_transient: abilities.transient,
        }
    }

    fn set<T: 'static>(&mut self, abilities: Erased) {
        self.0.retain(|one| !one.is::<Abilities<T>>());
        self.0.push(abilities);
    }
}

/// A `Local`'s value or a queue of events, with its type erased.
pub(crate) trait Describe: Any + Send + Sync {
    fn describe(&self, catalogue: &Catalogue) -> SystemData;
}

/// A [`Local`](struct@crate::Local) or a queue of events that a world keeps for its systems.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SystemData {
    name: String,
    system: Option<String>,
    is_clone: bool,
    is_data: bool,
    is_transient: bool,
}

impl SystemData {
    /// The stable name of the type.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The stable name of the system whose `Local` this is; `None` for events.
    pub fn system(&self) -> Option<&str> {
        self.system.as_deref()
    }

    /// Whether the world knows how to clone the type.
    pub fn is_clone(&self) -> bool {
        self.is_clone
    }

    /// Whether the world knows the type's schema.
    pub fn is_data(&self) -> bool {
        self.is_data
    }

    /// Whether it is outside the world's state, by its type or as part of a presentation schedule.
    pub fn is_transient(&self) -> bool {
        self.is_transient
    }
}

impl World {
    /// Tells the world that `T`, the type of an event or a `Local`, can be cloned.
    ///
    /// This is for generic types and those of other crates. The world knows it already of types
    /// with [`Event`](macro@crate::Event) or [`Local`](macro@crate::Local) derived, and of numbers,
    /// `bool`, `char`, `String`, `Duration`, `Entity`, `Tick`, and `Option`s and `Vec`s of these.
    pub fn register_clone<T: Clone + 'static>(&mut self) {
        let abilities = const { &Abilities { clone: Probe::<T>::CLONE, ..Abilities::NONE } };
        self.systems.catalogue.set::<T>(abilities);
    }

    /// As [`register_clone`](Self::register_clone), for a type that is also [`Data`](trait@Data).
    pub fn register_data<T: Clone + Data>(&mut self) {
        let abilities = const {
            &Abilities { clone: Probe::<T>::CLONE, data: Probe::<T>::DATA, ..Abilities::NONE }
        };
        self.systems.catalogue.set::<T>(abilities);
    }

    /// Puts events and `Local`s of type `T` outside the world's state.
    pub fn register_transient<T: 'static>(&mut self) {
        let abilities = const { &Abilities::<T> { transient: true, ..Abilities::NONE } };
        self.systems.catalogue.set::<T>(abilities);
    }

    /// Lists the `Local`s and the queues of events that the world keeps, by system and then name.
    pub fn system_data(&self) -> Vec<SystemData> {
        let catalogue = &self.systems.catalogue;
        let mut all: Vec<_> = self.logs.queues().map(|queue| queue.describe(catalogue)).collect();
        for (identity, memory) in self.systems.iter() {
            all.extend(memory.locals.iter().map(|local| {
                let mut data = local.describe(catalogue);
                data.system = Some(identity.name.to_string());
                data.is_transient |= identity.presentation;
                data
            }));
        }
        all.sort_by(|a, b| (&a.system, &a.name).cmp(&(&b.system, &b.name)));
        all
    }
}
