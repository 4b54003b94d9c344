//! The one error type of the crate, and what each error says: the cause, and then the remedy.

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
use message::{cannot_read, clone_remedies, culprits, data_remedies, errors, meant};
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

errors! {
    /// Why an operation failed. Unless its description says otherwise, it has changed nothing.
    ///
    /// A variant may gain fields, so match it with `..`, as in `Error::NoState { .. }`. The message
    /// includes that of any `source` field.
    pub enum Error {
        // Entities and components
        /// The entity was despawned, is still staged, or never belonged to this world.
        NoSuchEntity { entity: Entity } => "entity {entity} is not alive";

        /// The entity lacks a component that was asked for.
        MissingComponent { entity: Entity, component: TypeName } =>
            "entity {entity} has no `{component}`";

        /// The entity was not spawned as the archetype, or as one that extends it.
        NotAMember { entity: Entity, archetype: TypeName } =>
            "entity {entity} is not a `{archetype}`";

        /// `try_add` found part of its bundle in place.
        AlreadyPresent { entity: Entity, component: TypeName } =>
            "entity {entity} already has `{component}`\nhelp: use `insert` to overwrite it";

        /// A change would have moved a live entity, or an id, across the boundary of the state.
        TransientLater { entity: Entity } =>
            "entity {entity} cannot gain or lose `Transient`\n\
             help: give the tag at a spawn that chooses its own id";

        /// The tag of a state requires `Transient`.
        TransientState { state: TypeName } =>
            "the state `{state}` cannot require `Transient`\nhelp: give that tag to each spawn";

        /// A presentation would write what is not transient.
        WritesState { system: Box<str>, problem: Box<str> } =>
            "presentation system `{system}` {problem}";

        /// A link would have made the state depend on a transient entity.
        LinkToTransient { entity: Entity, target: Entity } =>
            "the simulated entity {entity} cannot be linked to the transient entity {target}, or be \
             ordered by it\nhelp: make the transient entity the link's source";

        /// A simulated entity has one of the indexes that transient entities use.
        CrowdedIds { target: Entity } =>
            "no transient entity can be linked to {target}, whose index is in the last quarter of \
             the world's range\nhelp: give the world more ids, with `EntityIndex::for_worlds`";

        /// The world holds no resource of the type.
        MissingResource { resource: TypeName } =>
            "the world has no resource `{resource}`\nhelp: add it with `insert_resource`";

        /// The world's state was to be copied or replaced while `resource_scope` holds a part of it.
        ResourceLent { resource: TypeName } =>
            "the resource `{resource}` is lent by `resource_scope`, so the world's state is not whole\n\
             help: do this after the scope, or mark the resource `#[resource(transient)]`";

        /// The number is not the bits of an entity.
        InvalidBits { bits: u64 } =>
            "{bits:#x} is not an entity\nhelp: pass a number that came from `Entity::to_bits`";

        /// The text is not how an entity is written.
        InvalidEntityText { text: Box<str> } =>
            "{text:?} is not an entity\nhelp: write an index, `v` and a generation above 0, as in `12v3`";

        /// `spawn_at` was given an index that a live or staged entity holds.
        IdInUse { entity: Entity } =>
            "cannot spawn {entity}: its index is in use\nhelp: despawn the holder first";

        /// `spawn_at` was given an id that may never come alive in this world.
        IdUsedUp { entity: Entity } =>
            "cannot spawn {entity}: this id, or a later one with its index, is used up\n\
             help: use a higher generation, and an index below `u32::MAX`";

        // Types and their abilities
        /// The program knows no type by this name or alias. `format` is set if a file has the name.
        NoSuchType {
            kind: TypeKind,
            name: TypeName,
            suggestion: Option<Box<str>>,
            format: Option<Format>,
        }
            if let Some(Format::Delta) = format =>
                "the delta has the unknown {kind} `{name}`\n\
                 help: register its type and apply the delta again, or leave it out of the feed";
            if let Some(Format::Store) = format =>
                "the store has the unknown {kind} `{name}`\n\
                 help: register its type first, give its successor `#[data(alias = \"{name}\")]`, \
                 or open with `keep_unknown`; to delete its data, open with `retire(\"{name}\")`";
            if let Some(format) = format =>
                "the {format} has the unknown {kind} `{name}`\n\
                 help: register its type first, give its successor `#[data(alias = \"{name}\")]`, \
                 or load with `keep_unknown`";
            =>
                "unknown {kind} `{name}`\nhelp: {}", meant(suggestion.as_deref());

        /// Several types have a name that was looked up, saved or checksummed. After a lookup, `types`
        /// has their paths.
        AmbiguousName { kind: TypeKind, name: TypeName, types: Box<[Box<str>]> }
            if let [] = **types =>
                "several {kind} types in use are called `{name}`\n\
                 help: give each a name of its own, as with `#[{kind}(name = \"...\")]`";
            =>
                "the name `{name}` is shared by {}\n\
                 help: give each a name of its own, as with `#[{kind}(name = \"...\")]`",
                types.join(" and ");

        /// A value had to be copied, for a clone, a snapshot or a transaction, and is not `Clone`.
        NotClone {
            kind: TypeKind,
            name: TypeName,
            #[doc(hidden)]
            copying: Copying,
        }
            if let Copying::Entity(entity) = copying =>
                "cannot clone entity {entity}: `{name}` is not `Clone`\n\
                 help: derive `Clone` (for a generic type, also add the `clone` option)";
            if let Copying::Write = copying =>
                "a transaction cannot copy `{name}` before writing it\n\
                 help: derive `Clone` for it, or mark it `single_version` to write it in place, without undo";
            if let Copying::Take = copying =>
                "a transaction cannot take `{name}`\nhelp: derive `Clone` for it, or use `remove`";
            =>
                "the {kind} `{name}` is not known to be `Clone`, so it cannot be in a snapshot\nhelp: {}",
                clone_remedies(*kind);

        /// A type that is not `Data` was to be read or written by value, saved or checksummed.
        NotData {
            kind: TypeKind,
            name: TypeName,
            #[doc(hidden)]
            by_value: bool,
        }
            if let true = by_value =>
                "`{name}` is not `Data`, so it cannot be read or written by value\n\
                 help: derive `Data` (for a generic type, also add the option `data`)";
            =>
                "the {kind} `{name}` is not `Data`\nhelp: {}", data_remedies(*kind);

        /// A default value was asked of a component that has none.
        NoDefault { component: TypeName } =>
            "`{component}` has no default value\n\
             help: derive `Default` (for a generic type, also add `#[component(default)]`), \
             or give a value";

        /// A run-time query tests changes to a component that has no row ticks.
        NotTracked { component: TypeName } =>
            "changes to `{component}` are not tracked\n\
             help: give it `#[component(tracked)]`, or define it with `Definition::tracked`";

        // Queries
        /// A view, a query, a selection of columns or a `take` lists a component that it writes twice.
        Aliased {
            component: TypeName,
            #[doc(hidden)]
            as_column: bool,
        }
            if let false = as_column =>
                "`{component}` is listed twice, and at least once for writing\n\
                 help: list it once; bundles that share a component can only be read together";
            =>
                "a column of `{component}` is selected twice, and at least once for writing\n\
                 help: select it once, and read through the mutable slice";

        /// A query writes a component, and could reach a row that it writes through a link.
        AliasedThroughLink { component: TypeName } =>
            "`{component}` is written, and also read through a link that may lead to a written row\n\
             help: keep the two ends apart, as in `(&mut {component}, &Moon, Target<R, &{component}, Without<Moon>>)`; \
             or use `propagate` in a tree; or read with one query and then write with another";

        /// The entity has the query's components, but a filter leaves it out.
        FilteredOut { entity: Entity } => "entity {entity} does not pass the query's filters";

        /// One entity was to be borrowed mutably twice.
        RepeatedEntity { entity: Entity } =>
            "entity {entity} is listed twice\nhelp: mutable borrows need distinct entities";

        /// `single` found no entity, or several.
        NotSingle { count: usize } =>
            "expected the query to match one entity, but it matches {count}";

        // Run-time components
        /// A [`ComponentId`](crate::ComponentId) was used on a world that did not issue it.
        ForeignComponent =>
            "this component id belongs to another world\n\
             help: get this world's own from `component_named`, `component_id` or `adopt_component`";

        /// The run-time components of one entity, bundle or prefab would pass their limit.
        TooManyColumns { columns: usize, limit: usize } =>
            "an entity's run-time components would have {columns} columns, and the limit is {limit}\n\
             help: spread them over several entities, or define the widest as `whole` or `sparse`";

        /// A resource or a relation was defined, and the world has another type of that name.
        Redefined { kind: TypeKind, name: TypeName } =>
            "the world already has a {kind} `{name}`, with other fields or rules\n\
             help: choose another name; to convert the data of a file, define the type before loading it";

        /// A run-time system used a component or a resource in a way that it has not declared.
        Undeclared { kind: TypeKind, name: TypeName, writes: bool } =>
            "the system has not declared that it {0} the {kind} `{name}`\n\
             help: list it in `DynamicSystem::{0}{1}`",
            if *writes { "writes" } else { "reads" },
            if *kind == TypeKind::Resource { "_resource" } else { "" };

        /// A column, or a list of entities, does not have a cell for each row.
        WrongLength { column: Box<str>, cells: usize, rows: usize } =>
            "the column `{column}` has {cells} cells for {rows} rows\nhelp: give it one for each row";

        /// A cell of a column does not fit its field. `column` is the component's name and the path.
        BadCell { row: usize, column: Box<str>, cause: Box<Error> } =>
            "row {row} of the column `{column}` does not fit: {cause}";

        /// The world lacks the ids or the memory for a batch.
        TooManyEntities { count: usize } =>
            "the world has no room for {count} more entities\nhelp: spawn fewer";

        /// A column was selected that the rows of a run-time query need not have.
        NotQueried { component: TypeName } =>
            "the query does not promise `{component}`\n\
             help: list it in `all`; or list it in `optional` or `any`, and select it in `Optional`";

        /// A column of `Value`s was selected for writing, which would bypass its schema.
        ReadOnlyColumn { component: TypeName } =>
            "the values of `{component}` are lent for reading only\nhelp: write with `set_value`";

        /// A run-time query took more steps than its limit allows.
        QueryTooCostly { limit: u64 } =>
            "the query needs more than {limit} steps\n\
             help: join its variables with links, or narrow them with components; \
             `DynamicQuery::work_limit` allows more";

        /// A run-time query with links, comparisons, variables or groups was given to an observer.
        JoinInPattern {} =>
            "an observer's query cannot have links, comparisons, variables or groups\n\
             help: observe its plain components, and test the rest in the observer";

        /// A run-time query that tests changes was given to an observer.
        ChangesInPattern { component: TypeName } =>
            "an observer's query cannot test whether `{component}` was added or changed\n\
             help: use `on_add_id` or `on_set_id`";

        // Relations, keys and indexes
        /// A link would let an entity reach itself through an acyclic relation.
        RelationCycle { entity: Entity, relation: TypeName, target: Entity } =>
            "linking {entity} to {target} would make a cycle of `{relation}`\n\
             help: choose a target that is not {entity} and does not lead to it, or unrelate that first";

        /// An observer takes a parameter that only a system can have.
        UnfitObserver { observer: Box<str>, problem: Box<str> } =>
            "the observer `{observer}` {problem}";

        /// A symmetric link would join a transient entity and a simulated one.
        SymmetricAcrossState { entity: Entity, target: Entity } =>
            "a symmetric link from the transient entity {entity} would also lead back from the \
             simulated entity {target}\nhelp: use a relation that is not `symmetric`";

        /// The link that was asked for is not there.
        NotRelated { entity: Entity, relation: TypeName, target: Entity } =>
            "entity {entity} has no `{relation}` link to {target}";

        /// An entity without a parent was to be moved among its siblings.
        NoParent { entity: Entity } =>
            "entity {entity} has no parent\nhelp: relate it to one with `ChildOf` first";

        /// Another entity holds the key.
        KeyInUse { key: Box<str>, holder: Entity } =>
            "the key {key:?} is held by entity {holder}\n\
             help: choose another key, or free this one with `remove_key`";

        /// No such value index was added.
        MissingValueIndex { component: TypeName, key: TypeName } =>
            "the world has no index of `{component}` by `{key}`\nhelp: add it with `add_value_index`";

        /// A value index was added twice.
        ValueIndexExists { component: TypeName, key: TypeName } =>
            "the world already has an index of `{component}` by `{key}`\n\
             help: wrap this one's key in a type of its own, or call `remove_value_index` first";

        /// No such spatial index or grid was added.
        MissingSpatialIndex { index: Box<str> } =>
            "the world has no {index}\n\
             help: add it with `add_spatial_index` or `add_grid`, and ask for it by the same types";

        /// A spatial index or a grid was added twice.
        SpatialIndexExists { index: Box<str> } =>
            "the world already has a {index}\n\
             help: use that one, or call `remove_spatial_index` or `remove_grid` first";

        /// A spatial index or a grid cannot have the size or the fields that it was given.
        InvalidSpace { problem: Box<str> } => "{problem}";

        // Named bundles and prefabs
        /// No named bundle has the name.
        NoSuchBundle { name: Box<str> } =>
            "no bundle is named {name:?}\nhelp: define it with `define_bundle`";

        /// A named bundle has the name already.
        BundleNameInUse { name: Box<str> } =>
            "a bundle is already named {name:?}\nhelp: choose another name";

        /// A spawn by name was given other components than the bundle takes.
        WrongArguments { bundle: Box<str>, problem: Box<str> } =>
            "the bundle \"{bundle}\" {problem}\nhelp: pass those components, in that order";

        /// A named bundle lists one component twice.
        ListedTwice { component: TypeName } =>
            "`{component}` is listed twice\nhelp: take it as an argument or supply it, once";

        /// No prefab has the name.
        NoSuchPrefab { name: Box<str> } =>
            "no prefab is named {name:?}\nhelp: define it with `define_prefab`, or `register` its bundle";

        /// A load, a restore or a delta has left a prefab without a type or a base that it needs.
        UnresolvedPrefab { name: Box<str>, problem: Box<str> } =>
            "the prefab {name:?} cannot be spawned: {problem}";

        /// A loaded prefab inherits a value that is not `Data` from one that the program does not define.
        NotInherited { name: Box<str>, base: Box<str> } =>
            "it takes `{name}`, which is not `Data`, from the prefab {base:?}, and this world defines no such value\n\
             help: define that prefab in code, or spawn the scene again";

        /// A spawn's overrides hold a [`Prefab::part`](crate::Prefab::part) that names no child.
        NoSuchPart { path: Box<str> } =>
            "an override refers to the part {path:?}, which the prefab does not have\n\
             help: give the names of the children from the root down, joined by `/`";

        // Staging and states
        /// Observers or queued closures kept staging commands. The last wave was dropped.
        EndlessCommands { observers: Box<[Box<str>]> } =>
            "commands were still leading to more commands after 64 waves, through {}\n\
             help: make them stop once there is nothing left to do",
            culprits(observers);

        /// Commands led to more commands than one wave of a barrier may hold. They were dropped.
        TooManyCommands { limit: usize, observers: Box<[Box<str>]> } =>
            "commands led to more than the limit of {limit} commands in one wave, through {}\n\
             help: make them stop once there is nothing left to do, \
             or call `set_wave_limit` if so many are meant",
            culprits(observers);

        /// A change in a fork would have called an observer of the original that the fork lacks.
        ObserverNotShared { observer: Box<str> } =>
            "this fork lacks the observer {observer}, whose closure owns what it captures\n\
             help: give the fork observers of its own with `fork_with`, \
             or call `unobserve` on it if this one decides nothing in the simulation";

        /// A save, a snapshot or a restore would have left out staged commands.
        UnappliedCommands =>
            "the world has staged commands\nhelp: apply them first, with `flush`, or wait with `at_frame_end`";

        /// There is no state to pop.
        NoState => "the stack of states is empty";

        /// The state to be pushed is on the stack already.
        StateOnStack { state: TypeName } =>
            "the state `{state}` is already on the stack\nhelp: pop it before pushing it again";

        /// The state to end is not on the stack.
        StateNotOnStack { state: TypeName } =>
            "the state `{state}` is not on the stack\nhelp: ask `has_state` before ending it";

        /// A state cannot begin, because the one that it lies within would not be running.
        OutsideParentState { state: TypeName, parent: TypeName } =>
            "the state `{state}` lies within `{parent}`, which is not running\n\
             help: push `{parent}` first, or pop the states that cover it";

        /// A state was defined to lie within itself, directly or not.
        StateWithinItself { state: TypeName } =>
            "the state `{state}` would lie within itself\nhelp: remove one `within` from the cycle";

        /// A state's callback tried to push or pop at once.
        StateChanging =>
            "a state's callback cannot change states at once\nhelp: stage it with `commands()`";

        /// The state has a definition already, or is covered.
        StateDefined { state: TypeName } =>
            "the state `{state}` is already defined or in use\nhelp: define it once, before use";

        // Systems
        /// A system returned an error.
        SystemFailed { system: Box<str>, source: AnyError } => "system `{system}` failed: {source}";

        /// A system did not run, as the world lacks what one of its parameters asks for.
        MissingParam { system: Box<str>, problem: Box<str> } =>
            "system `{system}` could not get {problem}\n\
             help: to run without it, wrap the parameter in `Option`";

        /// A system's parameters cannot be lent at the same time.
        ConflictingParams { system: Box<str>, problem: Box<str> } => "system `{system}` {problem}";

        /// Each of the systems must run after the next, and the last after the first.
        OrderCycle { systems: Box<[Box<str>]> } =>
            "these systems wait for one another in a cycle: `{}` runs after `{}`\n\
             help: drop one of these orderings",
            systems.join("` runs after `"),
            systems.first().map_or("", |first| first);

        /// A system is ordered against something that is missing, or in a phase on the wrong side.
        ImpossibleOrder { system: Box<str>, problem: Box<str> } =>
            "system `{system}` cannot run {problem}";

        /// The phase was not added to the schedule.
        NoSuchPhase { phase: Phase } =>
            "the schedule has no phase `{phase}`\nhelp: add it with `add_phase_after`";

        /// A phase was added twice.
        PhaseInUse { phase: Phase } =>
            "the schedule already has the phase `{phase}`\nhelp: choose another name";

        /// A presentation schedule was stepped, or given a system in a fixed phase.
        NoFixedStep =>
            "a presentation schedule has no fixed step\n\
             help: use `run` and the other phases, or a schedule from `Schedule::new`";

        /// A [`Module`](crate::Module) is part of a cycle of needs, or cannot be installed again.
        ModuleRefused { module: Box<str>, problem: Box<str> } =>
            "cannot install the module `{module}`: {problem}";

        /// Another phase was to be added before [`Phase::Startup`], or after it.
        NextToStartup { phase: Phase } =>
            "the phase `{phase}` cannot be next to `Startup`, which is no part of a frame\n\
             help: order the start-up systems with `chain` and `Barrier`, or add it before `First`";

        /// A schedule was stepped, and none of its systems is in a fixed phase.
        NothingToStep =>
            "`step` runs only the fixed phases, and this schedule has no system in one\n\
             help: add its systems to `Phase::FixedUpdate`, or call `run`";

        /// A schedule was to follow one that has not run, or that is a presentation.
        NothingToFollow =>
            "there is no frame of the simulation to follow\n\
             help: pass the `last_frame` of a schedule from `Schedule::new` that has just run";

        /// A system of the simulation takes `ConfirmedEvents`.
        OnlyForPresentation { system: Box<str> } =>
            "system `{system}` is part of the simulation, which must not depend on what is confirmed\n\
             help: take an `EventReader`, or add the system to `Schedule::presentation`";

        /// Events or removals were dropped before a system read them. The frame has run.
        ReaderBehind { system: Box<str>, problem: Box<str> } => "system `{system}` {problem}";

        /// A save could not say which of two systems each memory belongs to.
        AmbiguousSystems { first: Box<str>, second: Box<str> } =>
            "the systems `{first}` and `{second}` cannot be told apart in a save\n\
             help: give each a name of its own with `.named(..)`, or name their schedules; \
             give `World::run` a function in place of a closure";

        /// `World::run` was given a pointer or a trait object that has something to remember.
        OpaqueSystem { system: Box<str> } =>
            "`World::run` cannot tell one `{system}` from another, so they would share their \
             `Local`s, events and changes\n\
             help: pass the function itself, or add it to a schedule with `.named(..)`";

        /// A fixed step, or the number of them in a frame, is zero.
        InvalidStep { step: Duration, max_steps: u32 } =>
            "cannot take at most {max_steps} steps of {step:?} a frame\nhelp: make both above zero";

        /// A schedule was run away from the thread that one of its systems is tied to.
        WrongThread { system: Box<str> } =>
            "system `{system}` is tied to another thread\n\
             help: run the schedule on the thread that called `on_this_thread`";

        /// The threads of `set_threads` could not be started.
        NoThreads { count: usize, cause: Box<str> } =>
            "could not start {count} threads: {cause}\nhelp: ask `set_threads` for fewer";

        // Several worlds
        /// Two worlds, or a world and a shared store, are not on one entity index.
        OtherEntityIndex =>
            "these are not on the same entity index\nhelp: make both from one `EntityIndex`";

        /// An entity index has handed out all its ranges.
        TooManyWorlds { limit: usize } =>
            "the entity index has had its {limit} worlds\nhelp: use `EntityIndex::for_worlds`";

        /// An entity with links was to move to another world.
        StillLinked { entity: Entity, relation: TypeName } =>
            "entity {entity} has a `{relation}` link, which cannot span worlds\nhelp: unrelate it";

        /// A shared store of fixed capacity was asked of a type that cannot be zeroed.
        NotNumeric { component: TypeName } =>
            "`{component}` cannot be in a store of fixed capacity\n\
             help: make it `soa`, with only numbers, `bool` and `Option<Entity>` as its leaf fields";

        /// A shared store does not fit its buffer, or the memory.
        NoRoom { bytes: usize } =>
            "there is no room for a store of {bytes} bytes\nhelp: see `SharedStore::buffer_size`";

        /// An entity has no row in a shared store of fixed capacity.
        PastCapacity { entity: Entity, worlds: usize, rows: usize } =>
            "entity {entity} is past the store's capacity of {rows} rows for each of {worlds} worlds\n\
             help: give it a larger one, or use `SharedStore::new`, which grows";

        /// Slices were asked of a shared store that grows, or has no rows for the world.
        NoColumns => "the store has no fixed columns for this world\nhelp: use `with_capacity`";

        /// A feed, a replica, a store or a scene's instance was given another world than its first.
        NotItsWorld =>
            "this feed, replica, store or scene instance belongs to another world\n\
             help: pass the world that it began with, or make a new one for this world";

        // Snapshots
        /// The state was to be copied or restored in the middle of a change, or saved inside a frame.
        MidChange { problem: Box<str> } =>
            "{problem}, as the world is halfway through a change\n\
             help: do it between frames, as in `commands.at_frame_end(|world| ...)`";

        /// The snapshot is neither of this world nor of one that is related to it by forks.
        UnrelatedSnapshot =>
            "the snapshot is of an unrelated world, or from before a load that changed the range of ids\n\
             help: make this world with `Snapshot::fork`, or use a save";

        /// A ring has no snapshot of the frame.
        NoSuchFrame { frame: u64, held: Option<RangeInclusive<u64>> } =>
            "the ring has no snapshot of frame {frame}; it {}\n\
             help: record every frame, in a ring that is longer than the deepest rollback",
            held.as_ref().map_or("is empty".into(), |held| format!("spans frames {held:?}"));

        /// A sync test's replay ended differently. The first run is the left side of `first`.
        OutOfSync { frame: u64, first: Option<Box<Divergence>> } =>
            "frame {frame} ended differently when it was replayed{}\n\
             help: keep all that the simulation depends on in the world, and write it through `&mut`",
            first.as_ref().map_or(String::new(), |first| format!(": {first}"));

        // Saves, deltas and stores
        /// Reading or writing failed.
        Io { action: Box<str>, source: std::io::Error } => "cannot {action}: {source}";

        /// The bytes do not begin as a save, or a store, does.
        WrongFormat { expected: Format, path: Option<Box<Path>> }
            if let Format::Store = expected =>
                "{}the file is not a Sheaf store\nhelp: check the path; a save is read with `load`",
                cannot_read(path);
            =>
                "{}the data is not a Sheaf save\nhelp: pass what `World::save` wrote, from its start",
                cannot_read(path);

        /// The file is in a version of its format that came after this release of the library.
        NewerFormat { format: Format, found: u32, known: u32, path: Option<Box<Path>> } =>
            "{}the {format} is in format {found}, but this program reads up to format {known}\n\
             help: open it with the newer program that wrote it",
            cannot_read(path);

        /// A save, a delta or a store is cut short, fails a checksum or contradicts itself.
        Damaged { format: Format, problem: Box<str>, path: Option<Box<Path>> }
            if let Format::Delta = format =>
                "the delta is damaged: {problem}\nhelp: apply an intact copy of it";
            =>
                "{}the {format} is damaged: {problem}\nhelp: use an intact copy", cannot_read(path);

        /// The save is past a limit, or holds what this program's types do not allow.
        UnfitSave { problem: Box<str> } =>
            "the save does not fit: {problem}\nhelp: see `docs/limits.md`";

        /// A world on a shared entity index was to load the save of a world with other ids.
        OtherIdRange { saved: Range<u32>, own: Range<u32> } =>
            "the save's world hands out the indexes {saved:?}, but this one {own:?}\n\
             help: load it into the world of the same number or an isolated one, or use `merge`";

        /// The delta does not start where the replica is.
        DeltaOutOfOrder { from: u64, point: u64 } =>
            "the delta follows point {from} of its feed, but the replica is at point {point}\n\
             help: apply each delta once and in order; a late joiner starts from `Feed::catch_up`";

        /// The delta is of another feed than those that the replica has applied.
        OtherFeed =>
            "the delta is of another feed than the earlier ones\n\
             help: to follow that feed, start a new `Replica` from its `catch_up`";

        /// A replica's world has loaded a save, or restored a snapshot from another point of the feed.
        ReplicaDisplaced { point: u64 } =>
            "the replica is at point {point}, but a restore or a load has taken its world elsewhere\n\
             help: restore a snapshot that was taken after the latest delta, or clear the world and \
             start a new `Replica` from `Feed::catch_up`";

        /// The delta's changes cannot be made in the replica's world.
        UnfitDelta { problem: Box<str> } =>
            "the delta does not fit the replica: {problem}\n\
             help: clear the world, and start a new `Replica` from `Feed::catch_up`";

        /// A bookmark was asked of a feed that has not told all of the world's changes.
        FeedBehind =>
            "the world has changed since the feed's latest delta\n\
             help: make a delta, and then the bookmark and the save";

        /// The store is open already, in this process or another.
        StoreInUse { path: Box<Path> } =>
            "the store `{}` is open already\nhelp: close it first, or stop the program that has it open",
            path.display();

        /// The store holds fields or types that the program would drop, and has not retired.
        NotRetired { names: Box<[String]> } =>
            "opening the store would drop `{}`\n\
             help: use the program that wrote it, or give what was renamed an `alias`; \
             to delete that data, open with `Store::options().retire(\"{}\")`",
            names.join("`, `"), names.join("\").retire(\"");

        // Scenes
        /// The world has something that a scene cannot hold.
        #[cfg(feature = "scene")]
        UnfitScene { problem: Box<str> } => "cannot write the scene: {problem}";

        /// The text is not what [`World::to_json_schema`](crate::World::to_json_schema) wrote.
        #[cfg(feature = "scene")]
        BadJsonSchema { problem: Box<str> } =>
            "cannot use the schema file: {problem}\nhelp: write it with `World::to_json_schema`";
    }

    wraps {
        /// A value, a field path or encoded bytes do not fit their schema.
        Data(DataError),

        /// The text of a query cannot be read.
        QueryText(Box<QueryTextError>),

        /// A prefab cannot be registered.
        InvalidPrefab(Box<InvalidPrefab>),

        /// A scene has problems. This lists them all, each with its place.
        #[cfg(feature = "scene")]
        Scene(Box<SceneError>),

        /// A failure of the program's own, in a closure that Sheaf called. See [`Error::other`].
        Other(AnyError),
    }
}

impl Error {
    /// Wraps a message or an error of your own, to return it from a queued closure or a callback.
    pub fn other(error: impl Into<AnyError>) -> Self {
        Self::Other(error.into())
    }
}

impl std::error::Error for Error {
    /// Skips a cause that the message shows, so that a report of the chain has it once.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::SystemFailed { source, .. } | Self::Other(source) => source.source(),
            Self::Io { source, .. } => source.source(),
            _ => None,
        }
    }
}

impl From<DataError> for Error {
    fn from(error: DataError) -> Self {
        Self::Data(error)
    }
}
