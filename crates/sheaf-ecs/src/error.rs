//! The one error type of the crate.

use std::sync::Arc;
use std::time::Duration;

use crate::entity::Entity;
use crate::name::TypeName;
use crate::prefab::InvalidPrefab;
use crate::recipe::WrongArguments;
use crate::runtime::QueryTextError;
use crate::schema::DataError;
use crate::system::Phase;

/// `Result` with Sheaf's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error of the user's own.
pub(crate) type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// Why an operation failed. A failed operation changes nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum Error {
    /// The entity was despawned, is still staged, or never belonged to this world.
    #[error("entity {entity} is not alive")]
    NoSuchEntity { entity: Entity },

    /// The entity lacks a component that was asked for.
    #[error("entity {entity} has no `{component}`")]
    MissingComponent { entity: Entity, component: TypeName },

    /// The entity was not spawned as the archetype, or as one that extends it.
    #[error("entity {entity} is not a `{archetype}`")]
    NotAMember { entity: Entity, archetype: TypeName },

    /// `try_add` found part of its bundle in place.
    #[error("entity {entity} already has `{component}`\nhelp: use `insert` to overwrite it")]
    AlreadyPresent { entity: Entity, component: TypeName },

    /// A mutable view, a query or a `take` lists one component twice.
    #[error(
        "`{component}` is listed twice, and at least once for writing\n\
         help: list it once; bundles that share a component can only be read together"
    )]
    Aliased { component: TypeName },

    /// The number is not the bits of an entity.
    #[error("{bits:#x} is not an entity\nhelp: pass a number that came from `Entity::to_bits`")]
    InvalidBits { bits: u64 },

    /// The text is not how an entity is written.
    #[error(
        "{text:?} is not an entity\nhelp: write an index, `v` and a generation above 0, as in `12v3`"
    )]
    InvalidEntityText { text: Box<str> },

    /// `spawn_at` was given an index that a live or staged entity holds.
    #[error("cannot spawn {entity}: its index is in use\nhelp: despawn the holder first")]
    IdInUse { entity: Entity },

    /// `spawn_at` was given an id that may never come alive in this world.
    #[error(
        "cannot spawn {entity}: this id, or a later one with its index, is used up\n\
         help: use a higher generation, and an index below `u32::MAX`"
    )]
    IdUsedUp { entity: Entity },

    /// A value, a field path or encoded bytes do not fit their schema.
    #[error(transparent)]
    Data(#[from] DataError),

    /// A link would let an entity reach itself through an acyclic relation.
    #[error(
        "linking {entity} to {target} would make a cycle of `{relation}`\n\
         help: choose a target that is not {entity} and does not lead to it, or unrelate that first"
    )]
    RelationCycle { entity: Entity, relation: TypeName, target: Entity },

    /// The link that was asked for is not there.
    #[error("entity {entity} has no `{relation}` link to {target}")]
    NotRelated { entity: Entity, relation: TypeName, target: Entity },

    /// An entity without a parent was to be moved among its siblings.
    #[error("entity {entity} has no parent\nhelp: relate it to one with `ChildOf` first")]
    NoParent { entity: Entity },

    /// Another entity holds the key.
    #[error(
        "the key {key:?} is held by entity {holder}\n\
         help: choose another key, or free this one with `remove_key`"
    )]
    KeyInUse { key: Box<str>, holder: Entity },

    /// No such value index was added.
    #[error(
        "the world has no index of `{component}` by `{key}`\nhelp: add it with `add_value_index`"
    )]
    MissingIndex { component: TypeName, key: TypeName },

    /// A value index was added twice.
    #[error(
        "the world already has an index of `{component}` by `{key}`\n\
         help: wrap this one's key in a type of its own, or call `remove_value_index` first"
    )]
    IndexExists { component: TypeName, key: TypeName },
    /// Observers or queued closures kept staging commands. The last wave was dropped.
    #[error(
        "commands were still leading to more commands after 64 waves, through {}\n\
         help: make them stop once there is nothing left to do",
        if observers.is_empty() { "queued closures".to_owned() } else { observers.join(", ") }
    )]
    EndlessCommands { observers: Vec<String> },

    /// No named bundle has the name.
    #[error("no bundle is named {name:?}\nhelp: define it with `define_bundle`")]
    NoSuchBundle { name: Arc<str> },

    /// A named bundle has the name already.
    #[error("a bundle is already named {name:?}\nhelp: choose another name")]
    BundleNameTaken { name: Arc<str> },

    /// A spawn by name was given other components than the bundle takes.
    #[error(transparent)]
    WrongArguments(Box<WrongArguments>),

    /// A named bundle lists one component twice.
    #[error("`{component}` is listed twice\nhelp: take it as an argument or supply it, once")]
    ListedTwice { component: TypeName },

    /// No prefab has the name.
    #[error(
        "no prefab is named {name:?}\nhelp: define it with `define_prefab`, or `register` its bundle"
    )]
    NoSuchPrefab { name: Arc<str> },

    /// A spawn's overrides hold a [`Prefab::part`](crate::Prefab::part) that names no child.
    #[error(
        "an override refers to the part {path:?}, which the prefab does not have\n\
         help: give the names of the children from the root down, joined by `/`"
    )]
    NoSuchPart { path: Arc<str> },

    /// A prefab cannot be registered.
    #[error(transparent)]
    InvalidPrefab(Box<InvalidPrefab>),

    /// An entity to be cloned has a component, or a link with a payload, that is not `Clone`.
    #[error(
        "cannot clone entity {entity}: `{name}` is not `Clone`\n\
         help: derive `Clone` (for a generic type, also add the `clone` option)"
    )]
    NotClone { entity: Entity, name: TypeName },

    /// A default value was asked of a component that has none.
    #[error(
        "`{component}` has no default value\n\
         help: derive `Default` (for a generic type, also add `#[component(default)]`), \
         or give a value"
    )]
    NoDefault { component: TypeName },

    /// The state to be pushed is on the stack already.
    #[error("the state `{state}` is already on the stack\nhelp: pop it before pushing it again")]
    StateOnStack { state: TypeName },

    /// Two worlds, or a world and a shared store, are not on one entity index.
    #[error("these are not on the same entity index\nhelp: make both from one `EntityIndex`")]
    OtherIndex,

    /// An entity index has handed out all its ranges.
    #[error("the entity index has had its {limit} worlds\nhelp: use `EntityIndex::for_worlds`")]
    TooManyWorlds { limit: u32 },

    /// An entity with links was to move to another world.
    #[error("entity {entity} has a `{relation}` link, which cannot span worlds\nhelp: unrelate it")]
    StillLinked { entity: Entity, relation: Box<str> },

    /// A shared store of fixed capacity was asked of a type that cannot be zeroed.
    #[error(
        "`{component}` cannot be in a store of fixed capacity\n\
         help: make it `soa`, with only numbers, `bool` and `Option<Entity>` as its leaf fields"
    )]
    NotNumeric { component: TypeName },

    /// A shared store does not fit its buffer, or the memory.
    #[error("there is no room for a store of {bytes} bytes\nhelp: see `SharedStore::buffer_size`")]
    NoRoom { bytes: usize },

    /// An entity has no row in a shared store of fixed capacity.
    #[error(
        "entity {entity} is past the store's capacity of {rows} rows for each of {worlds} worlds\n\
         help: give it a larger one, or use `SharedStore::new`, which grows"
    )]
    PastCapacity { entity: Entity, worlds: usize, rows: usize },

    /// Slices were asked of a shared store that grows, or has no rows for the world.
    #[error("the store has no fixed columns for this world\nhelp: use `with_capacity`")]
    NoColumns,

    /// A transaction was to write a versioned value that it cannot copy.
    #[error(
        "a transaction cannot copy `{name}` before writing it\n\
         help: derive `Clone` for it, or mark it `single_version` to write it in place, without undo"
    )]
    NotVersionable { name: TypeName },

    /// A transaction was to take a component that it could not put back.
    #[error(
        "a transaction cannot take `{component}`\nhelp: derive `Clone` for it, or use `remove`"
    )]
    NotTakeable { component: TypeName },

    /// There is no state to pop.
    #[error("the stack of states is empty")]
    NoState,

    /// A state's callback tried to push or pop at once.
    #[error("a state's callback cannot change states at once\nhelp: stage it with `commands()`")]
    StateChanging,

    /// The state has a definition already, or is covered.
    #[error("the state `{state}` is already defined or in use\nhelp: define it once, before use")]
    StateDefined { state: TypeName },

    /// A system returned an error.
    #[error("system `{system}` failed: {source}")]
    SystemFailed { system: Box<str>, source: Box<dyn std::error::Error + Send + Sync> },

    /// A system did not run, as the world lacks what one of its parameters asks for.
    #[error(
        "system `{system}` could not get {problem}\n\
         help: to run without it, wrap the parameter in `Option`"
    )]
    MissingParam { system: Box<str>, problem: Box<str> },

    /// A system's parameters cannot be lent at the same time.
    #[error("system `{system}` {problem}")]
    ConflictingParams { system: Box<str>, problem: Box<str> },

    /// Each of the systems must run after the next, and the last after the first.
    #[error(
        "these systems wait for one another in a cycle: `{}` runs after `{}`\n\
         help: drop one of these orderings",
        systems.join("` runs after `"),
        systems.first().map_or("", String::as_str)
    )]
    OrderCycle { systems: Vec<String> },

    /// A system is ordered against something that is missing, or in a phase on the wrong side.
    #[error("system `{system}` cannot run {problem}")]
    ImpossibleOrder { system: Box<str>, problem: Box<str> },

    /// The phase was not added to the schedule.
    #[error("the schedule has no phase `{phase}`\nhelp: add it with `add_phase_after`")]
    UnknownPhase { phase: Phase },

    /// A phase was added twice.
    #[error("the schedule already has the phase `{phase}`\nhelp: choose another name")]
    RepeatedPhase { phase: Phase },

    /// A presentation schedule was stepped, or given a system in a fixed phase.
    #[error(
        "a presentation schedule has no fixed step\n\
         help: use `run` and the other phases, or a schedule from `Schedule::new`"
    )]
    NoFixedStep,

    /// A fixed step, or the number of them in a frame, is zero.
    #[error(
        "cannot take at most {max_steps} steps of {step:?} a frame\nhelp: make both above zero"
    )]
    InvalidStep { step: Duration, max_steps: u32 },

    /// A schedule was run away from the thread that one of its systems is tied to.
    #[error(
        "system `{system}` is tied to another thread\n\
         help: run the schedule on the thread that called `on_this_thread`"
    )]
    WrongThread { system: Box<str> },

    /// The threads of `set_threads` could not be started.
    #[error("could not start {count} threads: {cause}\nhelp: ask `set_threads` for fewer")]
    NoThreads { count: usize, cause: Box<str> },

    /// A [`ComponentId`](crate::ComponentId) was used on a world that did not issue it.
    #[error(
        "this component id belongs to another world\n\
         help: get this world's own from `component_named`, `component_id` or `adopt_component`"
    )]
    ForeignComponent,

    /// The run-time components of one entity, bundle or prefab would pass their limit.
    #[error(
        "an entity's run-time components would have {columns} columns, and the limit is {limit}\n\
         help: spread them over several entities, or define the widest as `whole` or `sparse`"
    )]
    TooManyColumns { columns: usize, limit: usize },

    /// A type was to be read or written by value, but has no schema.
    #[error(
        "`{name}` is not `Data`, so it cannot be read or written by value\n\
         help: derive `Data` (for a generic type, also add the option `data`)"
    )]
    NotData { name: TypeName },

    /// A run-time query tests changes to a component that has no row ticks.
    #[error(
        "changes to `{component}` are not tracked\n\
         help: give it `#[component(tracked)]`, or define it with `Definition::tracked`"
    )]
    NotTracked { component: TypeName },

    /// A run-time query that tests changes was given to an observer.
    #[error(
        "an observer's query cannot test whether `{component}` was added or changed\n\
         help: use `on_add_id` or `on_set_id`"
    )]
    ChangesInPattern { component: TypeName },

    /// A column was selected that the rows of a run-time query need not have.
    #[error(
        "the query does not promise `{component}`\n\
         help: list it in `all`; or list it in `optional` or `any`, and select it in `Optional`"
    )]
    NotQueried { component: TypeName },

    /// One column was selected twice, at least once for writing.
    #[error(
        "a column of `{component}` is selected twice, and at least once for writing\n\
         help: select it once, and read through the mutable slice"
    )]
    ColumnAliased { component: TypeName },

    /// A column of `Value`s was selected for writing, which would bypass its schema.
    #[error("the values of `{component}` are lent for reading only\nhelp: write with `set_value`")]
    ReadOnlyColumn { component: TypeName },

    /// The text of a query cannot be read.
    #[error(transparent)]
    QueryText(Box<QueryTextError>),

    /// The world knows no component by this name or alias.
    #[error("unknown component `{name}`\nhelp: {}", meant(suggestion))]
    UnknownComponent { name: Box<str>, suggestion: Option<Box<str>> },

    /// The world knows no resource by this name or alias.
    #[error("unknown resource `{name}`\nhelp: {}", meant(suggestion))]
    UnknownResource { name: Box<str>, suggestion: Option<Box<str>> },

    /// The world knows no relation by this name or alias.
    #[error("unknown relation `{name}`\nhelp: {}", meant(suggestion))]
    UnknownRelation { name: Box<str>, suggestion: Option<Box<str>> },

    /// A name was looked up that several types have.
    #[error(
        "the name `{name}` is shared by {}\n\
         help: give each a name of its own, as with `#[component(name = \"...\")]`",
        types.join(" and ")
    )]
    AmbiguousName { name: Box<str>, types: Box<[&'static str]> },

    /// A checksum or a save met a type that is neither `Data` nor transient.
    #[error("the {kind} `{name}` is not `Data`\nhelp: {}", data_remedies(kind))]
    Unsavable { kind: &'static str, name: Box<str> },

    /// A checksum or a save met two types of one name.
    #[error(
        "several {kind} types in use are called `{name}`\n\
         help: give each a name of its own, as with `#[{kind}(name = \"...\")]`"
    )]
    SharedName { kind: &'static str, name: Box<str> },

    /// A save, a snapshot or a restore would have left out staged commands.
    #[error("the world has staged commands\nhelp: apply them first, with `flush` or a `Barrier`")]
    UnappliedCommands,

    /// Reading or writing failed.
    #[error("cannot {action}: {source}")]
    Io { action: Box<str>, source: std::io::Error },

    /// A scene has problems. This lists them all, each with its place.
    #[cfg(feature = "scene")]
    #[error(transparent)]
    Scene(Box<crate::scene::SceneError>),

    /// The world has something that a scene cannot hold.
    #[cfg(feature = "scene")]
    #[error("cannot write the scene: {problem}")]
    UnfitScene { problem: Box<str> },

    /// The text is not what [`World::to_json_schema`](crate::World::to_json_schema) wrote.
    #[cfg(feature = "scene")]
    #[error("cannot use the schema file: {problem}\nhelp: write it with `World::to_json_schema`")]
    BadJsonSchema { problem: Box<str> },

    /// The bytes do not begin as a save does.
    #[error("the data is not a Sheaf save\nhelp: pass what `World::save` wrote, from its start")]
    NotASave,

    /// A save, a delta, a store or a schema file is in a format that came after this version of the
    /// library.
    #[error(
        "the {kind} is in format {found}, but this program reads up to format {known}\n\
         help: open it with the newer program that wrote it"
    )]
    NewerFormat { kind: &'static str, found: u32, known: u32 },

    /// The save is cut short, fails a checksum or contradicts itself.
    #[error("the save is damaged: {problem}\nhelp: use an intact copy")]
    DamagedSave { problem: Box<str> },

    /// The save is past a limit, or holds what this program's types do not allow.
    #[error("the save does not fit: {problem}\nhelp: see the limits in `docs/saving.md`")]
    UnfitSave { problem: Box<str> },

    /// A world on a shared entity index was to load the save of a world with other ids.
    #[error(
        "the save's world hands out the indexes {saved:?}, but this one {own:?}\n\
         help: load it into the world of the same number or an isolated one, or use `merge`"
    )]
    OtherIdRange { saved: std::ops::Range<u32>, own: std::ops::Range<u32> },

    /// The save has a type that the program does not know.
    #[error(
        "the save has the unknown {kind} `{name}`\n\
         help: register its type first, give its successor `#[data(alias = \"{name}\")]`, \
         or load with `keep_unknown`"
    )]
    UnknownSavedType { kind: &'static str, name: Box<str> },

    /// A type that is part of the world's state cannot be copied into a snapshot.
    #[error(
        "the {kind} `{name}` is not known to be `Clone`, so it cannot be in a snapshot\nhelp: {}",
        clone_remedies(kind)
    )]
    NotInSnapshot { kind: &'static str, name: Box<str> },

    /// A snapshot was to be taken or restored in the middle of a barrier or a change of state.
    #[error(
        "cannot {action} inside {place}, as the world is halfway through a change\n\
         help: do it between frames, or in a system that takes `&mut World`"
    )]
    MidChange { action: &'static str, place: &'static str },

    /// The snapshot is neither of this world nor of one that is related to it by forks.
    #[error(
        "the snapshot is of an unrelated world, or from before a load that changed the range of ids\n\
         help: make this world with `Snapshot::fork`, or use a save"
    )]
    UnrelatedSnapshot,

    /// A ring has no snapshot of the frame.
    #[error(
        "the ring has no snapshot of frame {frame}; it {}\n\
         help: record every frame, in a ring that is longer than the deepest rollback",
        held.as_ref().map_or("is empty".into(), |held| format!("spans frames {held:?}"))
    )]
    NoSuchFrame { frame: u64, held: Option<std::ops::RangeInclusive<u64>> },

    /// A sync test's replay ended differently. The first run is the left side of `first`.
    #[error(
        "frame {frame} ended differently when it was replayed{}\n\
         help: keep all that the simulation depends on in the world, and write it through `&mut`",
        first.as_ref().map_or(String::new(), |first| format!(": {first}"))
    )]
    OutOfSync { frame: u64, first: Option<Box<crate::checksum::Divergence>> },

    /// The delta is cut short, fails its checksum or contradicts itself.
    #[error("the delta is damaged: {problem}\nhelp: apply an intact copy of it")]
    DamagedDelta { problem: Box<str> },

    /// The delta does not start where the replica is.
    #[error(
        "the delta follows point {from} of its feed, but the replica is at point {point}\n\
         help: apply each delta once and in order; a late joiner starts from `Feed::catch_up`"
    )]
    DeltaOutOfOrder { from: u64, point: u64 },

    /// The delta is of another feed than those that the replica has applied.
    #[error(
        "the delta is of another feed than the earlier ones\n\
         help: to follow that feed, start a new `Replica` from its `catch_up`"
    )]
    OtherFeed,

    /// A replica's world has loaded a save, or restored a snapshot from another point of the feed.
    #[error(
        "the replica is at point {point}, but a restore or a load has taken its world elsewhere\n\
         help: restore a snapshot that was taken after the latest delta, or clear the world and \
         start a new `Replica` from `Feed::catch_up`"
    )]
    ReplicaDisplaced { point: u64 },

    /// The delta's changes cannot be made in the replica's world.
    #[error(
        "the delta does not fit the replica: {problem}\n\
         help: clear the world, and start a new `Replica` from `Feed::catch_up`"
    )]
    UnfitDelta { problem: Box<str> },

    /// The delta has a type that the program does not know.
    #[error(
        "the delta has the unknown {kind} `{name}`\n\
         help: register its type and apply the delta again, or leave it out of the feed"
    )]
    UnknownDeltaType { kind: &'static str, name: Box<str> },

    /// A bookmark was asked of a feed that has not told all of the world's changes.
    #[error(
        "the world has changed since the feed's latest delta\n\
         help: make a delta, and then the bookmark and the save"
    )]
    FeedBehind,

    /// A feed, a replica, a store or a scene's instance was given another world than its first.
    #[error(
        "this feed, replica, store or scene instance belongs to another world\n\
         help: pass the world that it began with, or make a new one for this world"
    )]
    NotItsWorld,

    /// The file does not begin as a store does.
    #[error("the file is not a Sheaf store\nhelp: check the path; a save is read with `load`")]
    NotAStore,

    /// The store is cut short, fails a checksum or contradicts itself.
    #[error("the store is damaged: {problem}\nhelp: use an intact copy")]
    DamagedStore { problem: Box<str> },

    /// The store is open already, in this process or another.
    #[error(
        "the store `{}` is open already\nhelp: close it first, or stop the program that has it open",
        path.display()
    )]
    StoreInUse { path: Box<std::path::Path> },

    /// The world's state was to be copied or replaced while `resource_scope` holds a part of it.
    #[error(
        "the resource `{resource}` is lent by `resource_scope`, so the world's state is not whole\n\
         help: do this after the scope, or mark the resource `#[resource(transient)]`"
    )]
    ResourceLent { resource: Box<str> },

    /// The world holds no resource of the type.
    #[error("the world has no resource `{resource}`\nhelp: add it with `insert_resource`")]
    MissingResource { resource: TypeName },

    /// The entity has the query's components, but a filter leaves it out.
    #[error("entity {entity} does not pass the query's filters")]
    FilteredOut { entity: Entity },

    /// One entity was to be borrowed mutably twice.
    #[error("entity {entity} is listed twice\nhelp: mutable borrows need distinct entities")]
    RepeatedEntity { entity: Entity },

    /// `single` found no entity, or several.
    #[error("expected the query to match one entity, but it matches {count}")]
    NotSingle { count: usize },
}

impl Error {
    #[cold]
    pub(crate) fn not_clone(kind: &'static str, name: &str) -> Self {
        Self::NotInSnapshot { kind, name: name.into() }
    }
}

fn clone_remedies(kind: &str) -> String {
    let derive = "derive `Clone` (for a generic type, also add the option `clone`)";
    match kind {
        "relation" => derive.to_owned(),
        "event" | "local" => format!(
            "derive `Clone` and `{}`, or call `register_clone`; to leave it out, mark it \
             `#[{kind}(transient)]` or call `register_transient`",
            if kind == "event" { "Event" } else { "Local" }
        ),
        _ => format!("{derive}, or leave it out with `#[{kind}(transient)]`"),
    }
}

fn meant(suggestion: &Option<Box<str>>) -> String {
    match suggestion {
        Some(name) => format!("did you mean `{name}`?"),
        None => "register its type first; `register_all` does so for every derived type".to_owned(),
    }
}

impl Error {
    pub(crate) fn unsavable(kind: &'static str, name: &str) -> Self {
        Self::Unsavable { kind, name: name.into() }
    }

    #[cfg(feature = "save")]
    #[cold]
    pub(crate) fn damaged(problem: impl std::fmt::Display) -> Self {
        Self::DamagedSave { problem: problem.to_string().into() }
    }
}

fn data_remedies(kind: &str) -> String {
    let or_transient = format!("or leave it out with `#[{kind}(transient)]`");
    match kind {
        "relation" => "derive `Data` for it, or keep the target in a `transient` component".into(),
        "event" | "local" => format!(
            "derive `Data` and `{}` for it, {or_transient}; for a generic or foreign type, \
             call `register_data` or `register_transient`",
            if kind == "event" { "Event" } else { "Local" }
        ),
        _ => format!(
            "derive `Data` for it (if it is generic, also add `#[{kind}(data)]`), {or_transient}"
        ),
    }
}
