//! What makes a type a component: its identity, its storage kind and its requirements.

mod columns;
mod data;
mod defined;
mod descriptor;
#[cfg(feature = "glam")]
mod glam;
mod kind;
mod layout;
mod names;
mod plain;
mod registry;
mod requirement;
mod split;

pub(crate) use columns::{MAX_COLUMNS, check_columns, check_distinct};
pub(crate) use data::DataOps;
pub(crate) use defined::{Defined, Options};
pub(crate) use descriptor::stable_hash;
pub use descriptor::{Abilities, Constant, Descriptor, Lacks, Membership, Probe};
#[cfg(feature = "glam")]
pub use glam::{Xy, Xyz, Xyzw};
pub(crate) use kind::{ComponentType, with_room};
pub use layout::{Dense, Layout, OptionalPointer, Soa, SoaMut, SoaRef, Sparse};
pub(crate) use names::{Names, RESERVED_PREFIX};
pub(crate) use plain::{FieldPlace, PlainColumn};
pub use registry::{ComponentId, ComponentInfo};
pub(crate) use registry::{ComponentIndex, Registry};
pub(crate) use requirement::{Factory, Make, fill_with};
pub use requirement::{HasDefault, Requirements};
pub use split::{Borrow, Exclusive, Field, LaneLayout, Pick, Shared, Split, assert_splittable};

/// A type that an entity can have one value of. Implement it with
/// [`#[derive(Component)]`](macro@crate::Component), which lists the options.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to `{Self}`, or wrap it in a struct that has it",
    note = "a relation is no component: link two entities with `relate`, and query links with `Related<R>` or `Target<R, T>`"
)]
pub trait Component: Send + Sync + Sized + 'static {
    #[doc(hidden)]
    type Layout: Layout<Self>;
    #[doc(hidden)]
    type Tracking: Tracking;
    #[doc(hidden)]
    const ABILITIES: Abilities<Self>;
    #[doc(hidden)]
    const CONSTANT: Option<Constant<Self>> = None;
    #[doc(hidden)]
    const MEMBERSHIP: Option<&'static Membership> = None;
    #[doc(hidden)]
    const HAS_REQUIREMENTS: bool = false;
    #[doc(hidden)]
    const MARKED_RELATION: Option<fn() -> crate::base::name::TypeName> = None;
    #[doc(hidden)]
    const HOOKS: Option<&'static ErasedHooks> = None;
    #[doc(hidden)]
    fn requirements(_list: &mut Requirements) {}
}

/// A component's hooks. Storage does not look at them: the observers know their type.
pub type ErasedHooks = dyn std::any::Any + Send + Sync;

/// A component without data. The derive implements this for every struct that has no fields, or
/// only `PhantomData`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tag",
    note = "a tag is a struct with `#[derive(Component)]` and no fields"
)]
pub trait Tag: Component {
    #[doc(hidden)]
    fn make() -> Self;
}

/// How a component's values are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StorageKind {
    /// A column of whole values in each table: the default.
    Table,
    /// A column for each field in each table.
    Soa,
    /// One set outside the tables, so that adding and removing moves no other component.
    Sparse,
}

/// Hides an entity from every query that does not mention this tag.
#[derive(crate::Component, crate::Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "sheaf::Disabled")]
pub struct Disabled;

// Marks an entity that was given the tag of its state, which therefore does not follow its parent's.
#[derive(crate::Component, crate::Data, Clone, Copy, Default)]
#[component(name = "sheaf::StateGiven")]
pub(crate) struct StateGiven;

/// Keeps a new entity out of the current state: it does not get the state's tag, so it outlives it.
///
/// Add it to any spawn, or to a component's `requires`.
#[derive(crate::Component, crate::Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "sheaf::Stateless")]
pub struct Stateless;

/// Puts a new entity outside the world's state: a spark, a sound, a button or a camera.
///
/// Give it at the spawn, or in a component's `requires`; it cannot be inserted or removed later. The
/// entity is not saved, checksummed or rolled back, and the simulation's systems do not see it. Its
/// children are transient too. See the manual's page on presentation.
#[derive(crate::Component, crate::Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "sheaf::Transient")]
pub struct Transient;

/// Whether a component has row ticks.
pub trait Tracking: 'static {
    /// True for [`WithTicks`].
    const ON: bool;
}

/// The `Tracking` of a `tracked` component.
#[derive(Debug)]
pub struct WithTicks;
/// The `Tracking` of any other.
#[derive(Debug)]
pub struct WithoutTicks;

impl Tracking for WithTicks {
    const ON: bool = true;
}

impl Tracking for WithoutTicks {
    const ON: bool = false;
}

/// Holds for the [`Tracking`] of a component `C` that has row ticks.
#[diagnostic::on_unimplemented(
    message = "changes to `{C}` are not tracked",
    note = "add `#[component(tracked)]` to `{C}`"
)]
pub trait TicksOf<C>: sealed::Sealed {}

impl<C> TicksOf<C> for WithTicks {}

pub(crate) mod sealed {
    pub trait Sealed {}
    impl Sealed for super::WithTicks {}
}
