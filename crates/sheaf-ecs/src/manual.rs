//! Compiles the code in the README and the manual as doctests.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {
        $(#[doc = include_str!(concat!("../../../", $path))] mod $name {})*
    };
}

pages! {
    readme "README.md"
    components "docs/components.md"
    bundles "docs/bundles.md"
    queries "docs/queries.md"
    changes "docs/changes.md"
    systems "docs/systems.md"
    events "docs/events.md"
    time "docs/time.md"
    relations "docs/relations.md"
    indexes "docs/indexes.md"
    staging "docs/staging.md"
    verbs "docs/verbs.md"
    named_bundles "docs/named-bundles.md"
    states "docs/states.md"
    observers "docs/observers.md"
    worlds "docs/worlds.md"
    mixins "docs/mixins.md"
    archetypes "docs/archetypes.md"
    prefabs "docs/prefabs.md"
    rollback "docs/rollback.md"
    transactions "docs/transactions.md"
    data "docs/data.md"
    runtime "docs/runtime.md"
}

#[cfg(feature = "save")]
pages! {
    saving "docs/saving.md"
    deltas "docs/deltas.md"
}

#[cfg(feature = "store")]
pages! {
    store "docs/store.md"
}

#[cfg(feature = "scene")]
pages! {
    scenes "docs/scenes.md"
}
