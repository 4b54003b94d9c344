//! What a schedule's systems are known by in a world, and finding their records there.

use std::cmp::Reverse;
use std::fmt::Write;
use std::sync::Arc;

use super::Phase;
use super::label::LabelKey;
use super::node::SystemNode;
use crate::storage::component::stable_hash;
use crate::system::memory::{ASKER, Claimant, Provenance, SystemKey, SystemName};
use crate::world::World;

/// What one node is known by in every world.
pub(super) struct NodeIdentity {
    name: SystemName,
    provenance: Arc<Provenance>,
    only_asks: bool,
}

/// Gives each node but the barriers its identity. `schedule` is the name of their schedule.
pub(super) fn identify(nodes: &mut [SystemNode], schedule: Option<&str>, is_presentation: bool) {
    let scope = schedule.map(|name| format!("{name}/")).unwrap_or_default();
    let conditions: Vec<_> = nodes.iter().filter(|node| node.subject().is_some()).collect();
    let identities = nodes.iter().map(|node| {
        let place = place(node, nodes, &conditions);
        let is_start_up = node.phase() == Some(Phase::Startup);
        let only_asks = !(is_presentation || is_start_up) && node.access.only_asks();
        let scope = format!("{scope}{}", if only_asks { ASKER } else { "" });
        let mut provenance = node.kind?.provenance(format!("{scope}{}", node.label), &place);
        if is_start_up {
            provenance.place = Provenance::START_UP;
        }
        let name = format!("{scope}{}", node.name).into();
        let is_state = !is_presentation && (is_start_up || only_asks || node.access.remembers());
        let name = SystemName { name, is_state };
        Some(NodeIdentity { name, provenance: Arc::new(provenance), only_asks })
    });
    let identities: Vec<_> = identities.collect();
    nodes.iter_mut().zip(identities).for_each(|(node, identity)| node.identity = identity);
}

/// A system's phase and conditions, or what a condition gates. The order of adding plays no part.
fn place(node: &SystemNode, nodes: &[SystemNode], conditions: &[&SystemNode]) -> String {
    let related: Vec<&SystemNode> = match node.subject() {
        Some(LabelKey::Name(set) | LabelKey::Set(_, set)) => return set.to_string(),
        Some(group) => nodes.iter().filter(|system| system.has(group)).collect(),
        None => {
            let gates = |one: &&SystemNode| one.subject().is_some_and(|subject| node.has(subject));
            conditions.iter().copied().filter(gates).collect()
        }
    };
    let phase = |node: &SystemNode| node.phase().map(|phase| phase.to_string()).unwrap_or_default();
    let describe = |node: &SystemNode| {
        format!("{} {} {}", phase(node), node.label, node.kind.map_or("", |kind| kind.path))
    };
    let mut related: Vec<_> = related.into_iter().map(describe).collect();
    related.sort_unstable();
    // The node's own name is left out, so that a renamed system is still in the same place.
    related.iter().fold(phase(node), |mut text, other| {
        _ = write!(text, "; {other}");
        text
    })
}

/// Finds or makes the record of each node in `world`, and prepares it.
#[cold]
pub(super) fn bind(
    nodes: &mut [SystemNode],
    world: &mut World,
    schedule: Option<&str>,
    token: &Arc<()>,
    is_presentation: bool,
) {
    let claimants = nodes.iter().filter_map(|node| {
        let NodeIdentity { name, provenance, only_asks } = node.identity.as_ref()?;
        Some(Claimant {
            name,
            provenance,
            system: SystemKey { type_id: node.kind?.id, address: node.body.address() },
            owner: &node.owner,
            is_named: node.is_named,
            watches: is_presentation,
            is_particular: node.access.is_particular(),
            only_asks: *only_asks,
            is_plain: node.kind?.is_plain,
        })
    });
    let records = world.guard().systems_mut().claim(&claimants.collect::<Vec<_>>(), token);
    let mut systems: Vec<_> = nodes.iter_mut().filter(|node| node.kind.is_some()).collect();
    systems.iter_mut().zip(records).for_each(|(node, record)| node.record = record);
    // Renamed readers take the places of absent ones. The likeliest choose first, and those that are
    // alike in the order in which they run.
    let records = &world.systems().records;
    systems.sort_by_cached_key(|node| {
        let likeness =
            if node.access.reads_logs { records.likeness_to_absent(node.record) } else { 0 };
        (Reverse(likeness), node.turn)
    });
    for node in systems {
        let kind = node.kind.expect("barriers were left out");
        // The record's name would not do, since it also depends on what the world has been through.
        let name = schedule.map_or(node.name.to_string(), |scope| format!("{scope}/{}", node.name));
        world.guard().systems_mut().memory_mut(node.record).key = stable_hash(&name);
        world.prepare_system(node.record, &node.access.locals, kind.prepare);
    }
    // This comes last, since a new reader starts where the one that it replaces stopped.
    world.guard().systems_mut().dismiss_departed(token, schedule, !is_presentation);
}
