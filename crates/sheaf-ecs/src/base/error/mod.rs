//! The one error type of the crate.

mod divergence;
mod kind;
mod message;
mod phase;
mod prefab;
mod query_text;
#[cfg(feature = "scene")]
mod scene;

use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::time::Duration;

pub use divergence::{Aspect, Divergence};
pub(crate) use kind::Copying;
pub use kind::{Format, TypeKind};
use message::messages;
pub use phase::Phase;
pub use prefab::{InvalidPrefab, PrefabProblem};
pub use query_text::QueryTextError;
#[cfg(feature = "scene")]
pub use scene::{SceneError, SceneProblem};

use crate::base::entity::Entity;
use crate::base::name::TypeName;
use crate::base::schema::DataError;

/// `Result` with Sheaf's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error of the user's own.
pub(crate) type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// Why an operation failed. Unless its description says otherwise, it has changed nothing.
///
/// A variant may gain fields, so match it with `..`, as in `Error::NoState { .. }`. The message
/// includes that of any `source` field.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's description covers its fields")]
pub enum Error {
    // Entities and components
    /// The entity was despawned, is still staged, or never belonged to this world.
    #[non_exhaustive]
    NoSuchEntity { entity: Entity },

    /// The entity lacks a component that was asked for.
    #[non_exhaustive]
    MissingComponent { entity: Entity, component: TypeName },

    /// The entity was not spawned as the archetype, or as one that extends it.
    #[non_exhaustive]
    NotAMember { entity: Entity, archetype: TypeName },

    /// `try_add` found part of its bundle in place.
    #[non_exhaustive]
    AlreadyPresent { entity: Entity, component: TypeName },

    /// The world holds no resource of the type.
    #[non_exhaustive]
    MissingResource { resource: TypeName },

    /// The world's state was to be copied or replaced while `resource_scope` holds a part of it.
    #[non_exhaustive]
    ResourceLent { resource: TypeName },

    /// The number is not the bits of an entity.
    #[non_exhaustive]
    InvalidBits { bits: u64 },

    /// The text is not how an entity is written.
    #[non_exhaustive]
    InvalidEntityText { text: Box<str> },

    /// `spawn_at` was given an index that a live or staged entity holds.
    #[non_exhaustive]
    IdInUse { entity: Entity },

    /// `spawn_at` was given an id that may never come alive in this world.
    #[non_exhaustive]
    IdUsedUp { entity: Entity },

    // Types and their abilities
    /// The program knows no type by this name or alias. `format` is set if a file has the name.
    #[non_exhaustive]
    NoSuchType {
        kind: TypeKind,
        name: TypeName,
        suggestion: Option<Box<str>>,
        format: Option<Format>,
    },

    /// Several types have a name that was looked up, saved or checksummed. After a lookup, `types`
    /// has their paths.
    #[non_exhaustive]
    AmbiguousName { kind: TypeKind, name: TypeName, types: Box<[Box<str>]> },

    /// A value had to be copied, for a clone, a snapshot or a transaction, and is not `Clone`.
    #[non_exhaustive]
    NotClone {
        kind: TypeKind,
        name: TypeName,
        #[doc(hidden)]
        copying: Copying,
    },

    /// A type that is not `Data` was to be read or written by value, saved or checksummed.
    #[non_exhaustive]
    NotData {
        kind: TypeKind,
        name: TypeName,
        #[doc(hidden)]
        by_value: bool,
    },

    /// A default value was asked of a component that has none.
    #[non_exhaustive]
    NoDefault { component: TypeName },

    /// A run-time query tests changes to a component that has no row ticks.
    #[non_exhaustive]
    NotTracked { component: TypeName },

    /// A value, a field path or encoded bytes do not fit their schema.
    Data(DataError),

    // Queries
    /// A view, a query, a selection of columns or a `take` lists a component that it writes twice.
    #[non_exhaustive]
    Aliased {
        component: TypeName,
        #[doc(hidden)]
        as_column: bool,
    },

    /// The entity has the query's components, but a filter leaves it out.
    #[non_exhaustive]
    FilteredOut { entity: Entity },

    /// One entity was to be borrowed mutably twice.
    #[non_exhaustive]
    RepeatedEntity { entity: Entity },

    /// `single` found no entity, or several.
    #[non_exhaustive]
    NotSingle { count: usize },

    // Run-time components
    /// A [`ComponentId`](crate::ComponentId) was used on a world that did not issue it.
    #[non_exhaustive]
    ForeignComponent,

    /// The run-time components of one entity, bundle or prefab would pass their limit.
    #[non_exhaustive]
    TooManyColumns { columns: usize, limit: usize },

    /// A column was selected that the rows of a run-time query need not have.
    #[non_exhaustive]
    NotQueried { component: TypeName },

    /// A column of `Value`s was selected for writing, which would bypass its schema.
    #[non_exhaustive]
    ReadOnlyColumn { component: TypeName },

    /// The text of a query cannot be read.
    QueryText(Box<QueryTextError>),

    /// A run-time query that tests changes was given to an observer.
    #[non_exhaustive]
    ChangesInPattern { component: TypeName },

    // Relations, keys and indexes
    /// A link would let an entity reach itself through an acyclic relation.
    #[non_exhaustive]
    RelationCycle { entity: Entity, relation: TypeName, target: Entity },

    /// The link that was asked for is not there.
    #[non_exhaustive]
    NotRelated { entity: Entity, relation: TypeName, target: Entity },

    /// An entity without a parent was to be moved among its siblings.
    #[non_exhaustive]
    NoParent { entity: Entity },

    /// Another entity holds the key.
    #[non_exhaustive]
    KeyInUse { key: Box<str>, holder: Entity },

    /// No such value index was added.
    #[non_exhaustive]
    MissingValueIndex { component: TypeName, key: TypeName },

    /// A value index was added twice.
    #[non_exhaustive]
    ValueIndexExists { component: TypeName, key: TypeName },

    // Named bundles and prefabs
    /// No named bundle has the name.
    #[non_exhaustive]
    NoSuchBundle { name: Box<str> },

    /// A named bundle has the name already.
    #[non_exhaustive]
    BundleNameInUse { name: Box<str> },

    /// A spawn by name was given other components than the bundle takes.
    #[non_exhaustive]
    WrongArguments { bundle: Box<str>, problem: Box<str> },

    /// A named bundle lists one component twice.
    #[non_exhaustive]
    ListedTwice { component: TypeName },

    /// No prefab has the name.
    #[non_exhaustive]
    NoSuchPrefab { name: Box<str> },

    /// A spawn's overrides hold a [`Prefab::part`](crate::Prefab::part) that names no child.
    #[non_exhaustive]
    NoSuchPart { path: Box<str> },

    /// A prefab cannot be registered.
    InvalidPrefab(Box<InvalidPrefab>),

    // Staging and states
    /// Observers or queued closures kept staging commands. The last wave was dropped.
    #[non_exhaustive]
    EndlessCommands { observers: Box<[Box<str>]> },

    /// A save, a snapshot or a restore would have left out staged commands.
    #[non_exhaustive]
    UnappliedCommands,

    /// There is no state to pop.
    #[non_exhaustive]
    NoState,

    /// The state to be pushed is on the stack already.
    #[non_exhaustive]
    StateOnStack { state: TypeName },

    /// A state's callback tried to push or pop at once.
    #[non_exhaustive]
    StateChanging,

    /// The state has a definition already, or is covered.
    #[non_exhaustive]
    StateDefined { state: TypeName },

    // Systems
    /// A system returned an error.
    #[non_exhaustive]
    SystemFailed { system: Box<str>, source: AnyError },

    /// A system did not run, as the world lacks what one of its parameters asks for.
    #[non_exhaustive]
    MissingParam { system: Box<str>, problem: Box<str> },

    /// A system's parameters cannot be lent at the same time.
    #[non_exhaustive]
    ConflictingParams { system: Box<str>, problem: Box<str> },

    /// Each of the systems must run after the next, and the last after the first.
    #[non_exhaustive]
    OrderCycle { systems: Box<[Box<str>]> },

    /// A system is ordered against something that is missing, or in a phase on the wrong side.
    #[non_exhaustive]
    ImpossibleOrder { system: Box<str>, problem: Box<str> },

    /// The phase was not added to the schedule.
    #[non_exhaustive]
    NoSuchPhase { phase: Phase },

    /// A phase was added twice.
    #[non_exhaustive]
    PhaseInUse { phase: Phase },

    /// A presentation schedule was stepped, or given a system in a fixed phase.
    #[non_exhaustive]
    NoFixedStep,

    /// A fixed step, or the number of them in a frame, is zero.
    #[non_exhaustive]
    InvalidStep { step: Duration, max_steps: u32 },

    /// A schedule was run away from the thread that one of its systems is tied to.
    #[non_exhaustive]
    WrongThread { system: Box<str> },

    /// The threads of `set_threads` could not be started.
    #[non_exhaustive]
    NoThreads { count: usize, cause: Box<str> },

    // Several worlds
    /// Two worlds, or a world and a shared store, are not on one entity index.
    #[non_exhaustive]
    OtherEntityIndex,

    /// An entity index has handed out all its ranges.
    #[non_exhaustive]
    TooManyWorlds { limit: usize },

    /// An entity with links was to move to another world.
    #[non_exhaustive]
    StillLinked { entity: Entity, relation: TypeName },

    /// A shared store of fixed capacity was asked of a type that cannot be zeroed.
    #[non_exhaustive]
    NotNumeric { component: TypeName },

    /// A shared store does not fit its buffer, or the memory.
    #[non_exhaustive]
    NoRoom { bytes: usize },

    /// An entity has no row in a shared store of fixed capacity.
    #[non_exhaustive]
    PastCapacity { entity: Entity, worlds: usize, rows: usize },

    /// Slices were asked of a shared store that grows, or has no rows for the world.
    #[non_exhaustive]
    NoColumns,

    /// A feed, a replica, a store or a scene's instance was given another world than its first.
    #[non_exhaustive]
    NotItsWorld,

    // Snapshots
    /// The state was to be copied or restored in the middle of a change, or saved inside a frame.
    #[non_exhaustive]
    MidChange { problem: Box<str> },

    /// The snapshot is neither of this world nor of one that is related to it by forks.
    #[non_exhaustive]
    UnrelatedSnapshot,

    /// A ring has no snapshot of the frame.
    #[non_exhaustive]
    NoSuchFrame { frame: u64, held: Option<RangeInclusive<u64>> },

    /// A sync test's replay ended differently. The first run is the left side of `first`.
    #[non_exhaustive]
    OutOfSync { frame: u64, first: Option<Box<Divergence>> },

    // Saves, deltas and stores
    /// Reading or writing failed.
    #[non_exhaustive]
    Io { action: Box<str>, source: std::io::Error },

    /// The bytes do not begin as a save, or a store, does.
    #[non_exhaustive]
    WrongFormat { expected: Format },

    /// The file is in a version of its format that came after this release of the library.
    #[non_exhaustive]
    NewerFormat { format: Format, found: u32, known: u32 },

    /// A save, a delta or a store is cut short, fails a checksum or contradicts itself.
    #[non_exhaustive]
    Damaged { format: Format, problem: Box<str> },

    /// The save is past a limit, or holds what this program's types do not allow.
    #[non_exhaustive]
    UnfitSave { problem: Box<str> },

    /// A world on a shared entity index was to load the save of a world with other ids.
    #[non_exhaustive]
    OtherIdRange { saved: Range<u32>, own: Range<u32> },

    /// The delta does not start where the replica is.
    #[non_exhaustive]
    DeltaOutOfOrder { from: u64, point: u64 },

    /// The delta is of another feed than those that the replica has applied.
    #[non_exhaustive]
    OtherFeed,

    /// A replica's world has loaded a save, or restored a snapshot from another point of the feed.
    #[non_exhaustive]
    ReplicaDisplaced { point: u64 },

    /// The delta's changes cannot be made in the replica's world.
    #[non_exhaustive]
    UnfitDelta { problem: Box<str> },

    /// A bookmark was asked of a feed that has not told all of the world's changes.
    #[non_exhaustive]
    FeedBehind,

    /// The store is open already, in this process or another.
    #[non_exhaustive]
    StoreInUse { path: Box<Path> },

    /// The store holds fields or types that the program would drop, and has not retired.
    #[non_exhaustive]
    NotRetired { names: Box<[String]> },

    // Scenes
    /// A scene has problems. This lists them all, each with its place.
    #[cfg(feature = "scene")]
    Scene(Box<SceneError>),

    /// The world has something that a scene cannot hold.
    #[cfg(feature = "scene")]
    #[non_exhaustive]
    UnfitScene { problem: Box<str> },

    /// The text is not what [`World::to_json_schema`](crate::World::to_json_schema) wrote.
    #[cfg(feature = "scene")]
    #[non_exhaustive]
    BadJsonSchema { problem: Box<str> },

    // The program
    /// A failure of the program's own, in a closure that Sheaf called. See [`Error::other`].
    Other(AnyError),
}

impl Error {
    /// Wraps a message or an error of your own, to return it from a queued closure or a callback.
    pub fn other(error: impl Into<AnyError>) -> Self {
        Self::Other(error.into())
    }
}

impl From<DataError> for Error {
    fn from(error: DataError) -> Self {
        Self::Data(error)
    }
}
