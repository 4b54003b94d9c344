//! What can be done with the types of events and `Local`s, which need no trait of Sheaf's.
//!
//! Generic code cannot ask whether a type is `Clone`, so the answers are kept by type: the derives
//! submit theirs when linking, common types are listed here, and a world can be told of others.

use std::any::{Any, TypeId, type_name};
use std::time::Duration;

use super::saved::Origin;
use crate::base::entity::Entity;
use crate::base::memory::{Element, Tick};
use crate::base::name::Short;
use crate::base::schema::erased::{DataFns, TypedFns};
use crate::base::schema::{Data, Schema};
use crate::storage::component::Abilities;
use crate::world::World;
use crate::world::staging::Written;

/// The [`Abilities`] of some type.
pub(crate) type Erased = &'static dyn AnyAbilities;

/// [`Abilities`] as a trait object.
#[allow(missing_docs)]
pub trait AnyAbilities: Any + Send + Sync {
    /// The type that has the abilities.
    fn subject(&self) -> TypeId;
    fn path(&self) -> &'static str;
    fn given_name(&self) -> Option<&'static str>;
    fn is_clone(&self) -> bool;
    fn element(&self) -> Option<Element>;
    fn is_transient(&self) -> bool;
    fn data(&self) -> Option<&'static DataFns>;
    /// Panics if `value` is of another type.
    fn sendable(&self, value: Box<dyn Any>) -> crate::storage::resource::Boxed;
}

impl<T: Send + Sync + 'static> AnyAbilities for Abilities<T> {
    fn subject(&self) -> TypeId {
        TypeId::of::<T>()
    }

    fn path(&self) -> &'static str {
        type_name::<T>()
    }

    fn given_name(&self) -> Option<&'static str> {
        // Being told of a type does not rename it.
        let mut derived = inventory::iter::<Derived>().map(|derived| derived.0 as &dyn Any);
        self.name.or_else(|| derived.find_map(|one| one.downcast_ref::<Self>())?.name)
    }

    fn is_clone(&self) -> bool {
        self.clone.is_some()
    }

    fn element(&self) -> Option<Element> {
        self.clone.map(Element::cloned)
    }

    fn is_transient(&self) -> bool {
        self.transient
    }

    fn data(&self) -> Option<&'static DataFns> {
        self.data.map(|data| data.erased)
    }

    fn sendable(&self, value: Box<dyn Any>) -> crate::storage::resource::Boxed {
        value.downcast::<T>().expect("a kind is given its own type")
    }
}

/// What `#[derive(Event)]` or `#[derive(Local)]` found out about a type.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Derived(pub Erased);

inventory::collect!(Derived);

macro_rules! plain_values {
    ($($value:ty),*) => {
        &[
            $(savable::<$value>(), savable::<Option<$value>>(), savable::<Vec<$value>>(),)*
            // A tick means something only on the clock of the world that gave it.
            cloneable::<Tick>(), cloneable::<Option<Tick>>(), cloneable::<Vec<Tick>>(),
        ]
    };
}

static PLAIN_VALUES: &[Erased] = plain_values!(
    bool, char, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64, String, Duration,
    Entity
);

const fn cloneable<T: Clone + Send + Sync + 'static>() -> Erased {
    const { &Abilities::<T> { clone: Some(T::clone), ..Abilities::NONE } }
}

const fn savable<T: Data + Clone + Send + Sync>() -> Erased {
    const { &Abilities::<T> { clone: Some(T::clone), data: Some(TypedFns::NEW), ..Abilities::NONE } }
}

/// The abilities that one world was told of.
#[derive(Clone, Default)]
pub(crate) struct KnownAbilities(Vec<Erased>);

impl KnownAbilities {
    pub(crate) fn told(&self) -> impl Iterator<Item = Erased> {
        self.0.iter().copied()
    }

    /// The abilities that the world was told of, and then all others. A type's first entry counts.
    pub(crate) fn all(&self) -> impl Iterator<Item = Erased> {
        let derived = inventory::iter::<Derived>().map(|derived| derived.0);
        self.told().chain(derived).chain(PLAIN_VALUES.iter().copied())
    }

    /// O(known types), so it is for use once per type and snapshot, not per value.
    pub(crate) fn abilities<T: 'static>(&self) -> &'static Abilities<T> {
        let own = self.all().find_map(|one| (one as &dyn Any).downcast_ref());
        own.unwrap_or(const { &Abilities::NONE })
    }

    pub(super) fn is_transient(&self, subject: TypeId) -> bool {
        self.all().find(|one| one.subject() == subject).is_some_and(AnyAbilities::is_transient)
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    /// Adds what `other` was told of types that this was not told of.
    pub(super) fn learn(&mut self, other: &Self) {
        for theirs in other.told() {
            if !self.told().any(|own| own.subject() == theirs.subject()) {
                self.0.push(theirs);
            }
        }
    }

    fn set(&mut self, abilities: Erased) {
        self.0.retain(|one| one.subject() != abilities.subject());
        self.0.push(abilities);
    }
}

/// A `Local`'s value or a queue of events, with its type erased.
pub(crate) trait Describe: Any + Send + Sync {
    fn origin(&self, catalogue: &KnownAbilities) -> Origin;

    /// The schema of its values, if the program does not have their type.
    fn kept_schema(&self) -> Option<&Schema> {
        None
    }

    /// `None` for a queue.
    fn local(&self) -> Option<&dyn Any> {
        None
    }

    /// `None` for a queue.
    fn value(&mut self) -> Option<&mut dyn Any> {
        None
    }
}

impl World {
    /// Tells the world that `T`, the type of an event or a `Local`, can be cloned.
    ///
    /// This is for generic types and those of other crates. The world knows it already of types
    /// with [`Event`](macro@crate::Event) or [`Local`](macro@crate::Local) derived, and of numbers,
    /// `bool`, `char`, `String`, `Duration`, `Entity`, `Tick`, and `Option`s and `Vec`s of these.
    pub fn register_clone<T: Clone + Send + Sync + 'static>(&mut self) {
        let known = self.systems().catalogue.abilities::<T>();
        if known.clone.is_none() || known.transient {
            self.guard().systems_mut().catalogue.set(cloneable::<T>());
        }
    }

    /// As [`register_clone`](Self::register_clone), and also lets checksums and saves cover `T`.
    ///
    /// The world knows this already of the same types, if they are [`Data`](trait@Data).
    pub fn register_data<T: Data + Clone + Send + Sync>(&mut self) {
        let known = self.systems().catalogue.abilities::<T>();
        if known.clone.is_none() || known.data.is_none() || known.transient {
            self.guard().systems_mut().catalogue.set(savable::<T>());
        }
    }

    /// What sending an `E` writes of the state.
    pub(crate) fn written_by_event<E: Send + Sync + 'static>(&self) -> Written {
        let is_state = !self.systems().catalogue.abilities::<E>().transient;
        Written(is_state.then(|| format!("the events `{}`", Short(std::any::type_name::<E>()))))
    }

    /// Puts events and `Local`s of type `T` outside the world's state.
    pub fn register_transient<T: Send + Sync + 'static>(&mut self) {
        let abilities = const { &Abilities::<T> { transient: true, ..Abilities::NONE } };
        self.guard().systems_mut().catalogue.set(abilities);
    }
}
