//! What each error says: the cause, and then the remedy.

use super::{Copying, Error, Format, TypeKind};

/// Implements `Display` for a type from a pattern and the arguments of `write!` for each case.
macro_rules! messages {
    ($name:ident { $($(#[$gate:meta])? $case:pat $(if $guard:expr)? => $text:literal $(, $part:expr)*;)* }) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self {
                    $($(#[$gate])? $case $(if $guard)? => write!(f, $text $(, $part)*),)*
                }
            }
        }
    };
}
pub(crate) use messages;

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

messages! {
    Error {
        Self::NoSuchEntity { entity } => "entity {entity} is not alive";
        Self::MissingComponent { entity, component } => "entity {entity} has no `{component}`";
        Self::NotAMember { entity, archetype } => "entity {entity} is not a `{archetype}`";
        Self::AlreadyPresent { entity, component } =>
            "entity {entity} already has `{component}`\nhelp: use `insert` to overwrite it";
        Self::MissingResource { resource } =>
            "the world has no resource `{resource}`\nhelp: add it with `insert_resource`";
        Self::ResourceLent { resource } =>
            "the resource `{resource}` is lent by `resource_scope`, so the world's state is not whole\n\
             help: do this after the scope, or mark the resource `#[resource(transient)]`";
        Self::InvalidBits { bits } =>
            "{bits:#x} is not an entity\nhelp: pass a number that came from `Entity::to_bits`";
        Self::InvalidEntityText { text } =>
            "{text:?} is not an entity\nhelp: write an index, `v` and a generation above 0, as in `12v3`";
        Self::IdInUse { entity } =>
            "cannot spawn {entity}: its index is in use\nhelp: despawn the holder first";
        Self::IdUsedUp { entity } =>
            "cannot spawn {entity}: this id, or a later one with its index, is used up\n\
             help: use a higher generation, and an index below `u32::MAX`";

        Self::NoSuchType { kind, name, suggestion, format: None } =>
            "unknown {kind} `{name}`\nhelp: {}", meant(suggestion.as_deref());
        Self::NoSuchType { kind, name, format: Some(Format::Delta), .. } =>
            "the delta has the unknown {kind} `{name}`\n\
             help: register its type and apply the delta again, or leave it out of the feed";
        Self::NoSuchType { kind, name, format: Some(Format::Store), .. } =>
            "the store has the unknown {kind} `{name}`\n\
             help: register its type first, give its successor `#[data(alias = \"{name}\")]`, \
             or open with `keep_unknown`; to delete its data, open with `retire(\"{name}\")`";
        Self::NoSuchType { kind, name, format: Some(format), .. } =>
            "the {format} has the unknown {kind} `{name}`\n\
             help: register its type first, give its successor `#[data(alias = \"{name}\")]`, \
             or load with `keep_unknown`";
        Self::AmbiguousName { kind, name, types } if types.is_empty() =>
            "several {kind} types in use are called `{name}`\n\
             help: give each a name of its own, as with `#[{kind}(name = \"...\")]`";
        Self::AmbiguousName { kind, name, types } =>
            "the name `{name}` is shared by {}\n\
             help: give each a name of its own, as with `#[{kind}(name = \"...\")]`",
            types.join(" and ");
        Self::NotClone { name, copying: Copying::Entity(entity), .. } =>
            "cannot clone entity {entity}: `{name}` is not `Clone`\n\
             help: derive `Clone` (for a generic type, also add the `clone` option)";
        Self::NotClone { name, copying: Copying::Write, .. } =>
            "a transaction cannot copy `{name}` before writing it\n\
             help: derive `Clone` for it, or mark it `single_version` to write it in place, without undo";
        Self::NotClone { name, copying: Copying::Take, .. } =>
            "a transaction cannot take `{name}`\nhelp: derive `Clone` for it, or use `remove`";
        Self::NotClone { kind, name, copying: Copying::Snapshot } =>
            "the {kind} `{name}` is not known to be `Clone`, so it cannot be in a snapshot\nhelp: {}",
            clone_remedies(*kind);
        Self::NotData { name, by_value: true, .. } =>
            "`{name}` is not `Data`, so it cannot be read or written by value\n\
             help: derive `Data` (for a generic type, also add the option `data`)";
        Self::NotData { kind, name, .. } =>
            "the {kind} `{name}` is not `Data`\nhelp: {}", data_remedies(*kind);
        Self::NoDefault { component } =>
            "`{component}` has no default value\n\
             help: derive `Default` (for a generic type, also add `#[component(default)]`), \
             or give a value";
        Self::NotTracked { component } =>
            "changes to `{component}` are not tracked\n\
             help: give it `#[component(tracked)]`, or define it with `Definition::tracked`";
        Self::Data(error) => "{error}";

        Self::Aliased { component, as_column: false } =>
            "`{component}` is listed twice, and at least once for writing\n\
             help: list it once; bundles that share a component can only be read together";
        Self::Aliased { component, as_column: true } =>
            "a column of `{component}` is selected twice, and at least once for writing\n\
             help: select it once, and read through the mutable slice";
        Self::FilteredOut { entity } => "entity {entity} does not pass the query's filters";
        Self::RepeatedEntity { entity } =>
            "entity {entity} is listed twice\nhelp: mutable borrows need distinct entities";
        Self::NotSingle { count } =>
            "expected the query to match one entity, but it matches {count}";

        Self::ForeignComponent =>
            "this component id belongs to another world\n\
             help: get this world's own from `component_named`, `component_id` or `adopt_component`";
        Self::TooManyColumns { columns, limit } =>
            "an entity's run-time components would have {columns} columns, and the limit is {limit}\n\
             help: spread them over several entities, or define the widest as `whole` or `sparse`";
        Self::NotQueried { component } =>
            "the query does not promise `{component}`\n\
             help: list it in `all`; or list it in `optional` or `any`, and select it in `Optional`";
        Self::ReadOnlyColumn { component } =>
            "the values of `{component}` are lent for reading only\nhelp: write with `set_value`";
        Self::QueryText(error) => "{error}";
        Self::ChangesInPattern { component } =>
            "an observer's query cannot test whether `{component}` was added or changed\n\
             help: use `on_add_id` or `on_set_id`";

        Self::RelationCycle { entity, relation, target } =>
            "linking {entity} to {target} would make a cycle of `{relation}`\n\
             help: choose a target that is not {entity} and does not lead to it, or unrelate that first";
        Self::NotRelated { entity, relation, target } =>
            "entity {entity} has no `{relation}` link to {target}";
        Self::NoParent { entity } =>
            "entity {entity} has no parent\nhelp: relate it to one with `ChildOf` first";
        Self::KeyInUse { key, holder } =>
            "the key {key:?} is held by entity {holder}\n\
             help: choose another key, or free this one with `remove_key`";
        Self::MissingValueIndex { component, key } =>
            "the world has no index of `{component}` by `{key}`\nhelp: add it with `add_value_index`";
        Self::ValueIndexExists { component, key } =>
            "the world already has an index of `{component}` by `{key}`\n\
             help: wrap this one's key in a type of its own, or call `remove_value_index` first";

        Self::NoSuchBundle { name } =>
            "no bundle is named {name:?}\nhelp: define it with `define_bundle`";
        Self::BundleNameInUse { name } =>
            "a bundle is already named {name:?}\nhelp: choose another name";
        Self::WrongArguments { bundle, problem } =>
            "the bundle \"{bundle}\" {problem}\nhelp: pass those components, in that order";
        Self::ListedTwice { component } =>
            "`{component}` is listed twice\nhelp: take it as an argument or supply it, once";
        Self::NoSuchPrefab { name } =>
            "no prefab is named {name:?}\nhelp: define it with `define_prefab`, or `register` its bundle";
        Self::NoSuchPart { path } =>
            "an override refers to the part {path:?}, which the prefab does not have\n\
             help: give the names of the children from the root down, joined by `/`";
        Self::InvalidPrefab(error) => "{error}";

        Self::EndlessCommands { observers } =>
            "commands were still leading to more commands after 64 waves, through {}\n\
             help: make them stop once there is nothing left to do",
            if observers.is_empty() {
                "queued closures".to_owned()
            } else {
                observers.join(", ")
            };
        Self::UnappliedCommands =>
            "the world has staged commands\nhelp: apply them first, with `flush`, or wait with `at_frame_end`";
        Self::NoState => "the stack of states is empty";
        Self::StateOnStack { state } =>
            "the state `{state}` is already on the stack\nhelp: pop it before pushing it again";
        Self::StateChanging =>
            "a state's callback cannot change states at once\nhelp: stage it with `commands()`";
        Self::StateDefined { state } =>
            "the state `{state}` is already defined or in use\nhelp: define it once, before use";

        Self::SystemFailed { system, source } => "system `{system}` failed: {source}";
        Self::MissingParam { system, problem } =>
            "system `{system}` could not get {problem}\n\
             help: to run without it, wrap the parameter in `Option`";
        Self::ConflictingParams { system, problem } => "system `{system}` {problem}";
        Self::OrderCycle { systems } =>
            "these systems wait for one another in a cycle: `{}` runs after `{}`\n\
             help: drop one of these orderings",
            systems.join("` runs after `"),
            systems.first().map_or("", |first| first);
        Self::ImpossibleOrder { system, problem } => "system `{system}` cannot run {problem}";
        Self::NoSuchPhase { phase } =>
            "the schedule has no phase `{phase}`\nhelp: add it with `add_phase_after`";
        Self::PhaseInUse { phase } =>
            "the schedule already has the phase `{phase}`\nhelp: choose another name";
        Self::NoFixedStep =>
            "a presentation schedule has no fixed step\n\
             help: use `run` and the other phases, or a schedule from `Schedule::new`";
        Self::InvalidStep { step, max_steps } =>
            "cannot take at most {max_steps} steps of {step:?} a frame\nhelp: make both above zero";
        Self::WrongThread { system } =>
            "system `{system}` is tied to another thread\n\
             help: run the schedule on the thread that called `on_this_thread`";
        Self::NoThreads { count, cause } =>
            "could not start {count} threads: {cause}\nhelp: ask `set_threads` for fewer";

        Self::OtherEntityIndex =>
            "these are not on the same entity index\nhelp: make both from one `EntityIndex`";
        Self::TooManyWorlds { limit } =>
            "the entity index has had its {limit} worlds\nhelp: use `EntityIndex::for_worlds`";
        Self::StillLinked { entity, relation } =>
            "entity {entity} has a `{relation}` link, which cannot span worlds\nhelp: unrelate it";
        Self::NotNumeric { component } =>
            "`{component}` cannot be in a store of fixed capacity\n\
             help: make it `soa`, with only numbers, `bool` and `Option<Entity>` as its leaf fields";
        Self::NoRoom { bytes } =>
            "there is no room for a store of {bytes} bytes\nhelp: see `SharedStore::buffer_size`";
        Self::PastCapacity { entity, worlds, rows } =>
            "entity {entity} is past the store's capacity of {rows} rows for each of {worlds} worlds\n\
             help: give it a larger one, or use `SharedStore::new`, which grows";
        Self::NoColumns =>
            "the store has no fixed columns for this world\nhelp: use `with_capacity`";
        Self::NotItsWorld =>
            "this feed, replica, store or scene instance belongs to another world\n\
             help: pass the world that it began with, or make a new one for this world";

        Self::MidChange { problem } =>
            "{problem}, as the world is halfway through a change\n\
             help: do it between frames, as in `commands.at_frame_end(|world| ...)`";
        Self::UnrelatedSnapshot =>
            "the snapshot is of an unrelated world, or from before a load that changed the range of ids\n\
             help: make this world with `Snapshot::fork`, or use a save";
        Self::NoSuchFrame { frame, held } =>
            "the ring has no snapshot of frame {frame}; it {}\n\
             help: record every frame, in a ring that is longer than the deepest rollback",
            held.as_ref().map_or("is empty".into(), |held| format!("spans frames {held:?}"));
        Self::OutOfSync { frame, first } =>
            "frame {frame} ended differently when it was replayed{}\n\
             help: keep all that the simulation depends on in the world, and write it through `&mut`",
            first.as_ref().map_or(String::new(), |first| format!(": {first}"));

        Self::Io { action, source } => "cannot {action}: {source}";
        Self::WrongFormat { expected: Format::Store } =>
            "the file is not a Sheaf store\nhelp: check the path; a save is read with `load`";
        Self::WrongFormat { .. } =>
            "the data is not a Sheaf save\nhelp: pass what `World::save` wrote, from its start";
        Self::NewerFormat { format, found, known } =>
            "the {format} is in format {found}, but this program reads up to format {known}\n\
             help: open it with the newer program that wrote it";
        Self::Damaged { format: Format::Delta, problem } =>
            "the delta is damaged: {problem}\nhelp: apply an intact copy of it";
        Self::Damaged { format, problem } =>
            "the {format} is damaged: {problem}\nhelp: use an intact copy";
        Self::UnfitSave { problem } =>
            "the save does not fit: {problem}\nhelp: see `docs/limits.md`";
        Self::OtherIdRange { saved, own } =>
            "the save's world hands out the indexes {saved:?}, but this one {own:?}\n\
             help: load it into the world of the same number or an isolated one, or use `merge`";
        Self::DeltaOutOfOrder { from, point } =>
            "the delta follows point {from} of its feed, but the replica is at point {point}\n\
             help: apply each delta once and in order; a late joiner starts from `Feed::catch_up`";
        Self::OtherFeed =>
            "the delta is of another feed than the earlier ones\n\
             help: to follow that feed, start a new `Replica` from its `catch_up`";
        Self::ReplicaDisplaced { point } =>
            "the replica is at point {point}, but a restore or a load has taken its world elsewhere\n\
             help: restore a snapshot that was taken after the latest delta, or clear the world and \
             start a new `Replica` from `Feed::catch_up`";
        Self::UnfitDelta { problem } =>
            "the delta does not fit the replica: {problem}\n\
             help: clear the world, and start a new `Replica` from `Feed::catch_up`";
        Self::FeedBehind =>
            "the world has changed since the feed's latest delta\n\
             help: make a delta, and then the bookmark and the save";
        Self::NotRetired { names } =>
            "opening the store would drop `{}`\n\
             help: use the program that wrote it, or give what was renamed an `alias`; \
             to delete that data, open with `Store::options().retire(\"{}\")`",
            names.join("`, `"), names.join("\").retire(\"");
        Self::StoreInUse { path } =>
            "the store `{}` is open already\nhelp: close it first, or stop the program that has it open",
            path.display();

        #[cfg(feature = "scene")]
        Self::Scene(error) => "{error}";
        #[cfg(feature = "scene")]
        Self::UnfitScene { problem } => "cannot write the scene: {problem}";
        #[cfg(feature = "scene")]
        Self::BadJsonSchema { problem } =>
            "cannot use the schema file: {problem}\nhelp: write it with `World::to_json_schema`";

        Self::Other(error) => "{error}";
    }
}

fn clone_remedies(kind: TypeKind) -> String {
    let derive = "derive `Clone` (for a generic type, also add the option `clone`)";
    match kind {
        TypeKind::Relation => derive.to_owned(),
        TypeKind::Event | TypeKind::Local => format!(
            "derive `Clone` and `{}`, or call `register_clone`; to leave it out, mark it \
             `#[{kind}(transient)]` or call `register_transient`",
            if kind == TypeKind::Event { "Event" } else { "Local" }
        ),
        _ => format!("{derive}, or leave it out with `#[{kind}(transient)]`"),
    }
}

fn meant(suggestion: Option<&str>) -> String {
    match suggestion {
        Some(name) => format!("did you mean `{name}`?"),
        None => "register its type first; `register_all` does so for every derived type".to_owned(),
    }
}

fn data_remedies(kind: TypeKind) -> String {
    let or_transient = format!("or leave it out with `#[{kind}(transient)]`");
    match kind {
        TypeKind::Relation => {
            "derive `Data` for it, or keep the target in a `transient` component".into()
        }
        TypeKind::Event | TypeKind::Local => format!(
            "derive `Data` and `{}` for it, {or_transient}; for a generic or foreign type, \
             call `register_data` or `register_transient`",
            if kind == TypeKind::Event { "Event" } else { "Local" }
        ),
        _ => format!(
            "derive `Data` for it (if it is generic, also add `#[{kind}(data)]`), {or_transient}"
        ),
    }
}
