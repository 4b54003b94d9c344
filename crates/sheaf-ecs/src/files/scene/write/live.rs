//! What a live entity has that belongs in a scene.

use std::sync::Arc;

use super::editor::Editor;
use super::unfit;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::files::scene::error::Span;
use crate::files::scene::plan::{Contents, Given, Link, Part, map_value, same};
use crate::files::scene::types::{self, Type};
use crate::model::state::Paused;
use crate::storage::component::Factory;

impl Editor<'_> {
    /// Its components and links, without those that a spawn of `part` would add by itself.
    pub(super) fn live(&self, entity: Entity, part: &Part) -> Result<Contents> {
        let (world, mut contents) = (self.world, Contents::default());
        let paused = world.component_info_of::<Paused>().map(|info| info.id());
        let mut infos = world.components_of(entity)?;
        infos.retain(|info| {
            let is_passing = info.is_transient()
                || world.states.is_state(info.index())
                || paused == Some(info.id());
            !is_passing || part.contents.get(info.name()).is_some()
        });
        // Those that bring another along, once it is known that they are written themselves.
        let mut written: Vec<_> = part.opaque.kinds().collect();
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
                }
                continue;
            }
            let value = self.without_dead(world.get_stored_value(entity, info.id(), "")?);
            // Which requirement wins depends on the file's order, which is open once it gains one.
            let is_open = factory.is_some() && written.len() > planned;
            let rivals = offers.iter().filter(|offer| is_open && *offer.kind() == info.kind);
            let made: Vec<_> =
                factory.into_iter().chain(rivals).map(Factory::sample).collect::<Result<_>>()?;
            if made.is_empty() || !made.iter().all(|made| same(made, &value)) {
                written.push(&info.kind);
                contents.values.push(Given {
                    ty: Type::component(&info.kind),
                    value,
                    origin: None,
                });
            }
        }
        contents.values.sort_by(|a, b| a.ty.name.cmp(&b.ty.name));
        let mut ty = None::<Arc<Type>>;
        for (info, target, payload) in world.links_by_value(entity) {
            let Some(payload) = payload.transpose()? else {
                if !part.opaque.has_relation(info.name()) {
                    self.non_data(info.name(), Some(entity))?;
                }
                continue;
            };
            ty.take_if(|ty| ty.name != info.name());
            let ty = ty.get_or_insert_with(|| Type::relation(info));
            let is_named = self.names.contains_key(&target)
                || (self.keeps_parents && world.key(target).is_some());
            if is_named || !ty.is_child_of() {
                contents.links.push(Link::new(
                    ty,
                    target,
                    self.without_dead(payload),
                    Span::default(),
                ));
            }
        }
        Ok(contents)
    }

    /// All dead handles are written alike.
    pub(super) fn without_dead(&self, mut value: Value) -> Value {
        map_value(&mut value, &mut |entity| {
            if self.world.contains(entity) { entity } else { Entity::DANGLING }
        });
        value
    }

    pub(super) fn non_data(&self, name: &str, holder: Option<Entity>) -> Result<()> {
        if self.skips_non_data {
            return Ok(());
        }
        let place = holder.map_or(String::new(), |entity| format!(" on entity {entity}"));
        let help = "derive `Data` for it, mark it `transient`, or write with `skip_non_data`";
        Err(unfit(format_args!("`{name}`{place} is not `Data`"), help))
    }
}
