//! Making the world's listed states the server's, below any that are the client's own.

use std::collections::BTreeMap;

use sheaf_ecs::prelude::*;
use sheaf_ecs::schema::decode;

use super::mirror::Mirror;
use crate::Result;
use crate::protocol::Catalogue;
use crate::protocol::access::Access;
use crate::protocol::values::Stack;

/// For each state by its number, how often the server had begun it when the world last agreed. A
/// state that the client has begun since is missing. This is state, so it rolls back with the stack.
#[derive(Resource, Data, Clone, Default, PartialEq)]
#[data(name = "net::MatchedStates")]
struct MatchedStates(BTreeMap<u16, u32>);

/// How often the world has begun each listed state.
pub(super) fn count_entries(world: &World, catalogue: &Catalogue) -> Vec<u32> {
    catalogue.states.iter().map(|state| state.access.times_entered(world)).collect()
}

/// Notes the states that a step has begun, so that they do not restart when the server's do.
pub(super) fn note_predicted(world: &mut World, catalogue: &Catalogue, entries_before: &[u32]) {
    let entries = count_entries(world, catalogue);
    if entries != entries_before
        && let Ok(MatchedStates(matched)) = world.resource_mut::<MatchedStates>()
    {
        matched
            .retain(|state, _| entries.get(*state as usize) == entries_before.get(*state as usize));
    }
}

/// Gives the world the encoded stack, and says whether that ended or began any state.
pub(super) fn match_all(
    world: &mut World,
    mirror: &Mirror,
    catalogue: &Catalogue,
    stack: &[u8],
) -> Result<bool> {
    let mut wanted: Stack = decode(stack)?;
    wanted.retain(|(number, _)| usize::from(*number) < catalogue.states.len());
    let state = |number: u16| catalogue.states[usize::from(number)].access;
    let matched = world.resource::<MatchedStates>().ok().cloned().unwrap_or_default();

    // A state stays if it is in order with those below, and the server has not begun it anew.
    let mut outdated = Vec::from_iter(catalogue.stack(world).into_iter().map(|(number, _)| number));
    let mut missing = Vec::new();
    let mut highest = None;
    for &(number, entries) in &wanted {
        let depth = state(number).depth(world);
        if depth > highest && matched.0.get(&number).is_none_or(|known| *known == entries) {
            highest = depth;
            outdated.retain(|other| *other != number);
        } else {
            missing.push(number);
        }
    }
    let agreed = MatchedStates(wanted.iter().copied().collect());
    if agreed != matched {
        world.insert_resource(agreed);
    }
    let has_changes = !(outdated.is_empty() && missing.is_empty());

    // The first new state replaces the lowest old one as in a switch, which those below do not notice.
    let mut replaced = outdated.first().copied().filter(|_| !missing.is_empty());
    for number in outdated.into_iter().rev().filter(|number| Some(*number) != replaced) {
        state(number).end(world)?;
    }
    if !missing.is_empty() {
        release_keys(world, mirror, catalogue);
    }
    for (position, &(number, _)) in wanted.iter().enumerate() {
        if !missing.contains(&number) {
            continue;
        }
        let depth = |(other, _): &(u16, u32)| state(*other).depth(world);
        let floor = wanted[..position].iter().rev().find_map(depth).map(|below| below + 1);
        let ceiling = wanted[position..].iter().find_map(depth).unwrap_or(world.states().len());
        let depths = match replaced.take().and_then(|old| state(old).depth(world)) {
            Some(old) => old..old + 1,
            None => floor.unwrap_or(ceiling)..floor.unwrap_or(ceiling),
        };
        state(number).begin(world, depths)?;
    }
    Ok(has_changes)
}

/// Takes the keys from the copies that a state's callback may have spawned on the server, since it
/// will give them out here too. The copies get them back when they are next compared.
fn release_keys(world: &mut World, mirror: &Mirror, catalogue: &Catalogue) {
    if !catalogue.kinds.iter().any(|kind| matches!(kind.access, Access::Key)) {
        return;
    }
    // Unless every removal has arrived, an old copy may be one that the state's last run spawned.
    let is_current = mirror.predicted_at == mirror.tick;
    for (local, replica) in mirror.copies() {
        if !is_current || replica.arrived_at > mirror.states_matched_at {
            _ = world.remove_key(local);
        }
    }
}
