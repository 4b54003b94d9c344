//! Making the world's links and keys equal to the mirror's.
//!
//! One entity's link or key can displace another's, and rows are of different ticks. So all of them
//! are compared together, which comes right once every row has arrived.

use hashbrown::HashMap;
use sheaf_ecs::prelude::*;

use super::mirror::Mirror;
use crate::protocol::access::{Access, RelationAccess};
use crate::protocol::values::links;
use crate::protocol::{Catalogue, Kind};
use crate::wire::row::Row;
use crate::{Remote, Replicated, Result};

/// Entities of the world, each with the row that it should have.
type Copies<'a> = &'a [(Entity, &'a Row)];

pub(super) fn match_all(
    world: &mut World,
    mirror: &Mirror,
    catalogue: &Catalogue,
    copies: Copies<'_>,
) -> Result {
    for (number, kind) in catalogue.numbered() {
        match &kind.access {
            Access::Relation(access) => {
                match_links(world, mirror, copies, number, kind, &**access)?
            }
            // The kinds are sorted by their labels, so this comes after the relations.
            Access::ChildOrder { .. } => match_order(world, mirror, copies, number),
            Access::Key => match_keys(world, copies, number),
            _ => {}
        }
    }
    Ok(())
}

/// Unlinks the copies that would otherwise be despawned with `target`. The server says when they go.
pub(super) fn spare_sources(
    world: &mut World,
    mirror: &Mirror,
    catalogue: &Catalogue,
    target: Entity,
) {
    for kind in &catalogue.kinds {
        let Access::Relation(access) = &kind.access else { continue };
        for source in access.sources(world, target) {
            if world.get::<Remote>(source).is_ok_and(|remote| mirror.is_copy(source, *remote)) {
                access.unrelate(world, source, target);
            }
        }
    }
}

fn match_links(
    world: &mut World,
    mirror: &Mirror,
    copies: Copies<'_>,
    number: u16,
    kind: &Kind,
    access: &dyn RelationAccess,
) -> Result {
    let mut missing = Vec::new();
    let mut list = Vec::new();
    for &(source, row) in copies {
        let mut wanted = Vec::new();
        for (target, payload) in links(row.get(number).map_or(&[], |list| list)) {
            if let Some(local) = mirror.find(target).and_then(|replica| replica.local) {
                wanted.push((local, mirror.translate(kind, payload)?));
            }
        }
        list.clear();
        access.read(world, source, &mut list)?;
        // Links to the client's own entities are its own business.
        let is_shared =
            |(target, _): &(Entity, _)| world.has::<Replicated>(*target) && !target.is_transient();
        let mut present = Vec::from_iter(links(&list).filter(is_shared));
        if kind.is_symmetric {
            // Each end has its own order, and a link holds while either end has it.
            let payloads = HashMap::<_, _>::from_iter(present.iter().copied());
            let targets =
                hashbrown::HashSet::<_>::from_iter(wanted.iter().map(|(target, _)| *target));
            wanted.retain(|(target, payload)| payloads.get(target) != Some(&&**payload));
            present.retain(|(target, _)| {
                !targets.contains(target) && !has_link(world, mirror, number, *target, source)
            });
        } else {
            let is_in_place = |((old, _), (new, _)): &(&(Entity, _), &(Entity, _))| old == new;
            let kept = present.iter().zip(&wanted).take_while(is_in_place).count();
            let mut payloads = present.drain(..kept).map(|(_, payload)| payload);
            wanted.retain(|(_, payload)| payloads.next() != Some(payload));
        }
        present.into_iter().for_each(|(target, _)| access.unrelate(world, source, target));
        missing.extend(wanted.into_iter().map(|(target, payload)| (source, payload, target)));
    }
    // All wrong links are gone by now, so none of them can block a right one.
    let mut missing = missing.into_iter();
    missing.try_for_each(|(source, payload, target)| access.relate(world, source, &payload, target))
}

/// Whether the server has said that `source` is linked to `target`. Both are this world's entities.
fn has_link(world: &World, mirror: &Mirror, number: u16, source: Entity, target: Entity) -> bool {
    let remote =
        world.get::<Remote>(source).ok().and_then(|remote| mirror.find(remote.on_server()));
    let list = remote.and_then(|replica| replica.newest().row.get(number));
    list.is_some_and(|list| links(list).any(|(other, _)| mirror.to_local(other) == target))
}

fn match_order(world: &mut World, mirror: &Mirror, copies: Copies<'_>, number: u16) {
    for &(parent, row) in copies {
        let Some(list) = row.get(number) else { continue };
        let wanted = || links(list).map(|(child, _)| mirror.to_local(child));
        if !world.children(parent).eq(wanted()) {
            let places = HashMap::<_, _>::from_iter(wanted().zip(0..));
            let place = |child: Entity| places.get(&child).copied().unwrap_or(u32::MAX);
            if !world.children(parent).is_sorted_by_key(place) {
                // This fails only if an observer has despawned the parent.
                _ = world.sort_children_by_key(parent, |child, _| place(child));
            }
        }
    }
}

fn match_keys(world: &mut World, copies: Copies<'_>, number: u16) {
    let mut missing = Vec::new();
    for &(entity, row) in copies {
        let wanted = row.get(number).and_then(|key| str::from_utf8(key).ok());
        if world.key(entity) != wanted {
            _ = world.remove_key(entity);
            missing.extend(wanted.map(|key| (entity, key)));
        }
    }
    for (entity, key) in missing {
        // Another copy may hold the key until its own row arrives.
        _ = world.set_key(entity, key);
    }
}
