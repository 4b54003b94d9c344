//! Despawning entities such that they can be brought back.

use std::collections::{BTreeSet, HashSet};

use sheaf_ecs::{ChildOf, Data, DynamicBundle, Entity, Value, World};

use crate::change::{Place, Successors, seat};
use crate::details::is_hierarchy;
use crate::protocol::{Result, refuse};

/// Copies of some despawned entities, and of all that died with them.
pub(crate) struct Grave {
    /// How many of `bodies` were asked for by name. They come first.
    roots: usize,
    bodies: Vec<(Entity, DynamicBundle, Option<String>)>,
    /// Child, parent and position among siblings, by position.
    seats: Vec<(Entity, Entity, usize)>,
    /// Source, relation, target and payload.
    links: Vec<(Entity, String, Entity, Value)>,
}

impl Grave {
    /// Despawns the live ones of `roots`. Types that cannot be copied are named in `lost`.
    pub(crate) fn despawn(
        world: &mut World,
        roots: &[Entity],
        lost: &mut BTreeSet<String>,
    ) -> Result<Self> {
        let roots: Vec<_> = roots.iter().copied().filter(|root| world.contains(*root)).collect();
        if roots.is_empty() {
            return refuse("there is no live entity to despawn");
        }
        let (doomed, is_doomed) = cascade(world, &roots)?;
        let mut grave = Self { roots: roots.len(), bodies: vec![], seats: vec![], links: vec![] };
        for &entity in &doomed {
            let mut bundle = world.clone_components(entity)?;
            for info in world.components_of(entity)?.into_iter().filter(|info| !info.is_clone()) {
                let value = world.get_stored_value(entity, info.id(), "");
                if value.and_then(|value| bundle.add_value(info, value)).is_err() {
                    lost.insert(info.name().to_owned());
                }
            }
            grave.bodies.push((entity, bundle, world.key(entity).map(str::to_owned)));

            grave.seats.extend(world.children(entity).zip(0..).map(|(c, at)| (c, entity, at)));
            if world.parent(entity).is_some_and(|parent| !is_doomed.contains(&parent)) {
                grave.seats.extend(seat(world, entity).map(|(parent, at)| (entity, parent, at)));
            }
            for relation in world.relation_types().filter(|relation| !is_hierarchy(relation)) {
                let name = relation.name();
                let outgoing = world.targets_named(entity, name)?.map(|to| (entity, to));
                let sources = world.sources_named(entity, name)?;
                let incoming = sources.filter(|from| !is_doomed.contains(from));
                for (from, to) in outgoing.chain(incoming.map(|from| (from, entity))) {
                    match world.get_relation_value(from, name, to, "") {
                        Ok(payload) => grave.links.push((from, name.to_owned(), to, payload)),
                        Err(_) => _ = lost.insert(name.to_owned()),
                    }
                }
            }
        }
        grave.seats.sort_by_key(|(_, _, position)| *position);
        // One root may have died with an earlier one.
        roots.iter().for_each(|root| _ = world.despawn(*root));
        Ok(grave)
    }

    /// Spawns them under new ids, and points the world's references at those. Returns the roots.
    /// What no longer fits the world, such as a key that is taken, is named in `lost`.
    pub(crate) fn revive(
        mut self,
        world: &mut World,
        ids: &mut Successors,
        lost: &mut BTreeSet<String>,
    ) -> Vec<Entity> {
        for (old, bundle, key) in &mut self.bodies {
            let new = world.spawn_dynamic(bundle);
            // The program may have restored a snapshot, after which ids come round again.
            ids.0.remove(&new);
            if new != *old {
                ids.0.insert(*old, new);
            }
            if let Some(key) = key.take_if(|key| world.set_key(new, key).is_err()) {
                lost.insert(format!("the key {key}"));
            }
        }
        for (child, parent, position) in self.seats {
            let (child, parent) = (ids.of(child), ids.of(parent));
            let last = world.children(parent).len() <= position;
            let linked = world.relate(child, ChildOf, parent);
            if linked.is_err() || !last && world.move_child(child, position).is_err() {
                lost.insert("a parent".into());
            }
        }
        for (from, name, to, payload) in self.links {
            let link = |value| Ok(world.relate_named(ids.of(from), &name, ids.of(to), value)?);
            if ids.update(payload).and_then(link).is_err() {
                lost.insert(name);
            }
        }
        redirect_references(world, ids, lost);
        self.bodies[..self.roots].iter().map(|(old, ..)| ids.of(*old)).collect()
    }
}

/// `roots`, followed by every entity that is despawned with them; and the same as a set.
fn cascade(world: &World, roots: &[Entity]) -> Result<(Vec<Entity>, HashSet<Entity>)> {
    let mut doomed = roots.to_vec();
    let mut seen: HashSet<Entity> = roots.iter().copied().collect();
    let mut next = 0;
    while let Some(&entity) = doomed.get(next) {
        for relation in world.relation_types().filter(|relation| relation.cascades()) {
            let sources = world.sources_named(entity, relation.name())?;
            doomed.extend(sources.filter(|source| seen.insert(*source)));
        }
        next += 1;
    }
    Ok((doomed, seen))
}

/// Rewrites the `Data` values that mention an entity that has a successor.
fn redirect_references(world: &mut World, ids: &Successors, lost: &mut BTreeSet<String>) {
    let refers = |schema: Option<&sheaf_ecs::Schema>| schema.is_some_and(|s| s.may_hold_entities());
    let everyone = || world.tables().flat_map(|table| table.entities().iter().copied());
    let mut places = Vec::new();
    for info in world.component_types().filter(|info| refers(info.schema())) {
        let holders = everyone().filter(|e| world.has_id(*e, info.id()).unwrap_or(false));
        places.extend(holders.map(|entity| Place::Component(entity, info.id())));
    }
    for info in world.resource_types().filter(|info| refers(info.schema())) {
        places.push(Place::Resource(info.name().to_owned()));
    }
    for info in world.relation_types().filter(|info| refers(info.schema())) {
        for from in everyone() {
            let targets = world.targets_named(from, info.name()).into_iter().flatten();
            places.extend(targets.map(|to| Place::Link(from, info.name().to_owned(), to)));
        }
    }
    for place in places {
        let Ok(value) = place.get(world, "") else { continue };
        // Field by field, which leaves a struct's skipped fields alone.
        let parts = match &value {
            Value::Record(fields) => fields.iter().collect(),
            whole => vec![("", whole)],
        };
        for (path, part) in parts {
            let mut outdated = false;
            part.for_each_entity(|entity| outdated |= ids.0.contains_key(&entity));
            let write = |new| Ok(place.set(world, path, new)?);
            if outdated && ids.update(part.clone()).and_then(write).is_err() {
                lost.insert(format!("a reference in `{path}`"));
            }
        }
    }
}
