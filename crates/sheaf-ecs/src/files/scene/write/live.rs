//! What a live entity has that belongs in a scene.

use std::sync::Arc;

use hashbrown::HashMap;

use super::editor::Editor;
use super::{OmissionReason, unfit};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::files::scene::archetypes;
use crate::files::scene::error::Span;
use crate::files::scene::plan::{
    Contents, Given, PlannedLink, PlannedPart, drop_repeated_keys, map_value, same,
};
use crate::files::scene::types::{self, Type};
use crate::storage::component::{ComponentInfo, ComponentType, Factory};
use crate::world::World;

/// What the table of an entity must say.
#[derive(Default)]
pub(super) struct Live {
    /// The entity's components and links, without those that a spawn would add by itself.
    pub(super) contents: Contents,
    /// The archetypes that it was spawned as, unless the file gives them all already.
    pub(super) archetypes: Vec<String>,
    /// The components that it lacks, and that a spawn would add by itself.
    pub(super) without: Vec<String>,
}

/// The name of the tag that each entity has only because its state is covered.
pub(super) fn covers(world: &World) -> HashMap<Entity, String> {
    let mut covers = HashMap::new();
    for state in &world.state_stack().stack {
        for entity in state.covered.iter().filter(|entity| world.contains(*entity)) {
            covers.insert(*entity, world.cover_on(*entity, state.tag).name().to_string());
        }
    }
    covers
}

impl Editor<'_> {
    /// `part` is what the file says of the entity now.
    pub(super) fn live(&self, entity: Entity, part: &PlannedPart) -> Result<Live> {
        let (_, location) = self.world.locate(entity)?;
        let infos = self.world.storage().components_of(entity, location);
        let mut infos: Vec<&ComponentInfo> = infos.map(|info| &**info).collect();
        infos.sort_by_key(|info| info.name());
        let mut live = Live::default();

        let spawned_as = infos.iter().filter_map(|info| archetypes::of_exact_tag(info.name()));
        let planned = part.archetypes();
        if spawned_as.clone().any(|name| planned.iter().all(|other| other != name)) {
            live.archetypes.extend(spawned_as.map(str::to_owned));
        }
        // Membership never changes, so the file's tags stand.
        let tags = part.contents.values.iter().filter(|given| archetypes::is_tag(&given.ty.name));
        live.contents.values.extend(tags.cloned());

        let spawned = self.add_components(&mut live.contents, entity, &infos, part)?;
        let required = types::requirements(self.world, spawned.iter().copied());
        let unstated = required.iter().map(Factory::kind).chain(part.opaque.kinds());
        let is_missing = |kind: &ComponentType| infos.iter().all(|info| info.kind != *kind);
        let unstated = unstated.filter(|kind| is_missing(kind) && !self.is_transient(kind));
        let stated = part.without.iter().map(|ty| ty.name.clone());
        for name in stated.chain(unstated.map(|kind| kind.name().to_string())) {
            if infos.iter().all(|info| info.name() != name) && !live.without.contains(&name) {
                live.without.push(name);
            }
        }
        self.add_links(&mut live.contents, entity, part)?;
        Ok(live)
    }

    /// Returns the components that a spawn gives the entity, before those that they require.
    fn add_components<'i>(
        &self,
        contents: &mut Contents,
        entity: Entity,
        infos: &[&'i ComponentInfo],
        part: &'i PlannedPart,
    ) -> Result<Vec<&'i ComponentType>> {
        let world = self.world;
        let state = infos.iter().filter(|info| Some(info.index()) == self.state);
        // These are the components that may bring another along, once it is known that they are
        // written themselves.
        let mut written: Vec<_> = part.opaque.kinds().chain(state.map(|info| &info.kind)).collect();
        let mut infos = infos.to_vec();
        infos.retain(|info| self.belongs_in_file(entity, info, part));
        let present = |given: &Given| infos.iter().find(|info| *info.name() == *given.ty.name);
        written.extend(part.contents.values.iter().filter_map(present).map(|info| &info.kind));
        let planned = written.len();
        let offers: Vec<_> = (infos.iter())
            .flat_map(|info| types::requirements(world, [&info.kind].into_iter()))
            .collect();
        infos.sort_by_cached_key(|info| {
            std::cmp::Reverse(types::requirements(world, [&info.kind].into_iter()).len())
        });
        for info in infos {
            let is_planned = written.contains(&&info.kind);
            let required = if is_planned {
                Vec::new()
            } else {
                types::requirements(world, written.iter().copied())
            };
            let factory = required.iter().find(|factory| *factory.kind() == info.kind);
            if info.schema().is_none() {
                if !is_planned && factory.is_none() {
                    self.non_data(info.name(), Some(entity))?;
                } else if info.kind.layout().size() > 0 {
                    self.omit(OmissionReason::MadeAfresh, info.name());
                }
                continue;
            }
            let value =
                self.without_dead(info.name(), world.get_stored_value(entity, info.id(), "")?)?;
            // Which requirement wins depends on the file's order, which is open once it gains one.
            let is_open = factory.is_some() && written.len() > planned;
            let rivals = offers.iter().filter(|offer| is_open && *offer.kind() == info.kind);
            let made: Vec<_> =
                factory.into_iter().chain(rivals).map(Factory::sample).collect::<Result<_>>()?;
            if made.is_empty() || !made.iter().all(|made| same(made, &value)) {
                written.push(&info.kind);
                contents.values.push(Given { ty: self.type_of(info), value, origin: None });
            }
        }
        contents.values.sort_by(|a, b| a.ty.name.cmp(&b.ty.name));
        Ok(written)
    }

    /// Lists the component as left out, if it is and a spawn would not bring it back.
    fn belongs_in_file(&self, entity: Entity, info: &ComponentInfo, part: &PlannedPart) -> bool {
        let name = info.name();
        if archetypes::is_tag(name)
            || info.is_state_mark()
            || info.is_link_mark()
            || self.covers.get(&entity).is_some_and(|cover| cover == name)
        {
            return false;
        }
        if part.contents.get(name).is_some() {
            return true;
        }
        if info.is_transient() {
            self.omit(OmissionReason::Transient, name);
        } else if !self.world.is_state(info.index()) {
            return true;
        } else if Some(info.index()) != self.state {
            self.omit(OmissionReason::State, name);
        }
        false
    }

    fn add_links(&self, contents: &mut Contents, entity: Entity, part: &PlannedPart) -> Result<()> {
        let mut ty = None::<Arc<Type>>;
        for (info, target, payload) in self.world.links_by_value(entity) {
            let Some(payload) = payload.transpose()? else {
                if part.opaque.has_relation(info.name()) {
                    self.omit(OmissionReason::MadeAfresh, info.name());
                } else {
                    self.non_data(info.name(), Some(entity))?;
                }
                continue;
            };
            ty.take_if(|ty| ty.name != info.name());
            let ty = ty.get_or_insert_with(|| Type::relation(info));
            let is_named = self.names.contains_key(&target)
                || (self.keeps_parents && self.world.key(target).is_some());
            if is_named || !ty.is_child_of() {
                let payload = self.without_dead(info.name(), payload)?;
                contents.links.push(PlannedLink::new(ty, target, payload, Span::default()));
            } else {
                self.omit(OmissionReason::Parent, info.name());
            }
        }
        Ok(())
    }

    /// Entities share one `Type`, since that keeps the default value.
    fn type_of(&self, info: &ComponentInfo) -> Arc<Type> {
        let mut types = self.component_types.borrow_mut();
        types.entry(info.index()).or_insert_with(|| Type::component(&info.kind)).clone()
    }

    fn is_transient(&self, kind: &ComponentType) -> bool {
        match kind {
            ComponentType::Rust(descriptor) => descriptor.transient,
            ComponentType::Defined(_) => {
                self.world.component_types().any(|info| info.kind == *kind && info.is_transient())
            }
        }
    }

    /// All dead handles are written alike, so this fails if two are keys of one map or set.
    pub(super) fn without_dead(&self, name: &str, mut value: Value) -> Result<Value> {
        map_value(&mut value, &mut |entity| {
            if self.world.contains(entity) { entity } else { Entity::DANGLING }
        });
        if drop_repeated_keys(&mut value) {
            let problem = format!("`{name}` has several despawned entities in one map or set");
            let help = "take those out of it, or write a save, which tells them apart";
            return Err(unfit(problem, help));
        }
        Ok(value)
    }

    pub(super) fn omit(&self, reason: OmissionReason, name: &str) {
        *self.omissions.borrow_mut().entry((reason, name.to_owned())).or_default() += 1;
    }

    pub(super) fn non_data(&self, name: &str, holder: Option<Entity>) -> Result<()> {
        if self.skips_non_data {
            self.omit(OmissionReason::NotData, name);
            return Ok(());
        }
        let place = holder.map_or(String::new(), |entity| format!(" on entity {entity}"));
        let help = "derive `Data` for it, mark it `transient`, or write with `skip_non_data`";
        Err(unfit(format_args!("`{name}`{place} is not `Data`"), help))
    }
}
