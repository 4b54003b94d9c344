//! The types that a world or the whole program has, and which of them a name picks.

use std::sync::OnceLock;

use crate::base::error::{Result, TypeKind};
use crate::base::schema::Schema;
use crate::model::registration::Registration;
use crate::storage::canonical::{Choice, TypeLabel, TypePick};
use crate::storage::component::Names;
use crate::world::World;

/// A component, a relation or a resource that a world has registered.
pub(crate) struct KnownType<'w> {
    pub(crate) label: TypeLabel<'w>,
    pub(crate) schema: Option<&'w Schema>,
    pub(crate) is_transient: bool,
}

impl KnownType<'_> {
    fn has_alias(&self, name: &str) -> bool {
        self.schema.is_some_and(|schema| schema.aliases().iter().any(|alias| alias == name))
    }
}

pub(crate) fn known_types(world: &World) -> Vec<KnownType<'_>> {
    let mut all = Vec::new();
    let mut add = |label, schema, is_transient| all.push(KnownType { label, schema, is_transient });
    for info in world.storage().components.infos() {
        add(TypeLabel::from(&**info), info.schema(), info.transient);
    }
    for store in world.storage().relations.iter() {
        add(TypeLabel::from(&store.info), store.info.schema(), false);
    }
    for info in world.resources().infos() {
        add(TypeLabel::from(info), info.schema(), info.is_transient());
    }
    all
}

/// A world in which every derived type of the program is registered.
pub(crate) fn linked_world() -> &'static World {
    static WORLD: OnceLock<World> = OnceLock::new();
    WORLD.get_or_init(|| {
        let mut world = World::new();
        // A type that cannot be registered is reported as unknown where it is asked for.
        inventory::iter::<Registration>().for_each(|one| _ = one.0(&mut world));
        world
    })
}

impl Choice {
    /// The same choice, in which each name also picks the types that have it as an alias. Fails if
    /// no type of `world` or of the program answers to a name.
    pub(crate) fn resolved(&self, world: &World) -> Result<Self> {
        self.widened(|name, leaves_out| look_up(name, world, leaves_out))
    }
}

/// The types that answer to `name`. Those of the world come before those that are only linked, and
/// current names before aliases.
fn look_up(name: &str, world: &World, leaves_out: bool) -> Result<Vec<TypePick>> {
    let holders = |types: &[KnownType<'_>], picks_all: bool| -> Vec<TypePick> {
        let aliases_count = picks_all || types.iter().all(|one| one.label.name != name);
        let answers =
            |one: &&KnownType<'_>| one.label.name == name || (aliases_count && one.has_alias(name));
        types.iter().filter(answers).map(|one| one.label.into()).collect()
    };
    let mut types = known_types(world);
    let mut picks = holders(&types, false);
    if picks.is_empty() {
        types.append(&mut known_types(linked_world()));
        // One type may have the name now that another had before. The doubt lets less out.
        picks = holders(&types, leaves_out);
    }
    if !picks.is_empty() {
        return Ok(picks);
    }
    let suggestion = Names::of(types.iter().map(|one| (one.label.name, None))).suggest(name);
    let meant = types.iter().find(|one| Some(one.label.name) == suggestion.as_deref());
    Err(meant.map_or(TypeKind::Component, |one| one.label.kind).unknown(name, suggestion, None))
}
