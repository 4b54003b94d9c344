//! Compiles the code in the README and the manual as doctests.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {
        $(#[doc = include_str!(concat!("../", $path))] mod $name {})*
    };
}

pages! {
    readme "README.md"
    getting_started "docs/getting-started.md"
    entities "docs/entities.md"
    components "docs/components.md"
    bundles "docs/bundles.md"
    queries "docs/queries.md"
    resources "docs/resources.md"
    changes "docs/changes.md"
    systems "docs/systems.md"
    schedules "docs/schedules.md"
    events "docs/events.md"
    time "docs/time.md"
    relations "docs/relations.md"
    hierarchies "docs/hierarchies.md"
    keys "docs/keys.md"
    indexes "docs/indexes.md"
    staging "docs/staging.md"
    verbs "docs/verbs.md"
    named_bundles "docs/named-bundles.md"
    states "docs/states.md"
    observers "docs/observers.md"
    worlds "docs/worlds.md"
    shared_stores "docs/shared-stores.md"
    choosing "docs/choosing.md"
    mixins "docs/mixins.md"
    architecture "docs/architecture.md"
    archetypes "docs/archetypes.md"
    prefabs "docs/prefabs.md"
    cloning "docs/cloning.md"
    rollback "docs/rollback.md"
    determinism "docs/determinism.md"
    presentation "docs/presentation.md"
    transactions "docs/transactions.md"
    data "docs/data.md"
    evolution "docs/evolution.md"
    runtime "docs/runtime.md"
    runtime_queries "docs/runtime-queries.md"
    compile_errors "docs/compile-errors.md"
    errors "docs/errors.md"
}

#[cfg(feature = "save")]
pages! {
    saving "docs/saving.md"
    deltas "docs/deltas.md"
}

#[cfg(feature = "space")]
pages! {
    space "docs/space.md"
}

#[cfg(all(feature = "random", feature = "space"))]
pages! {
    agents "docs/agents.md"
}

#[cfg(feature = "store")]
pages! {
    store "docs/store.md"
}

#[cfg(feature = "scene")]
pages! {
    scenes "docs/scenes.md"
}
