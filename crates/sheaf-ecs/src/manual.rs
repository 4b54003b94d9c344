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
    systems "docs/systems.md"
    schedules "docs/schedules.md"
    events "docs/events.md"
    relations "docs/relations.md"
    staging "docs/staging.md"
    states "docs/states.md"
    observers "docs/observers.md"
    worlds "docs/worlds.md"
    architecture "docs/architecture.md"
    prefabs "docs/prefabs.md"
    rollback "docs/rollback.md"
    presentation "docs/presentation.md"
    data "docs/data.md"
    runtime "docs/runtime.md"
    runtime_queries "docs/runtime-queries.md"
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
