//! Holding each client's inputs until their ticks, and giving them to what it possesses.

use std::collections::BTreeMap;

use sheaf_ecs::World;

use super::Server;
use super::peer::Context;
use super::view::View;
use crate::wire::MAX_LEAD;
use crate::wire::packets::{Report, Said};
use crate::{ClientId, Error, Result};

/// For how many ticks the last input stands in for those that have not arrived.
const MAX_REPEATS: u64 = 16;

#[derive(Default)]
pub(super) struct Inputs {
    /// The inputs of ticks to come, after the latest of a tick that has come.
    by_tick: BTreeMap<u64, Said>,
}

impl Inputs {
    pub(super) fn take_in(&mut self, report: Report, context: &Context<'_>, view: &View) -> Result {
        if report.steps.is_empty() {
            return Ok(());
        }
        let fault = |problem: &str| Error::Misuse(problem.to_owned());
        let input =
            context.catalogue.input.as_ref().ok_or_else(|| fault("the game has no input"))?;
        if report.tick > context.tick + MAX_LEAD {
            return Err(fault("it has an input for a tick far in the future"));
        }
        for (mut said, tick) in report.steps.into_iter().zip((0..=report.tick).rev()) {
            let is_superseded =
                tick <= context.tick && self.by_tick.range(tick..=context.tick).next().is_some();
            // The first word for a tick is final.
            if !is_superseded && !self.by_tick.contains_key(&tick) {
                input.access.check(&said.input)?;
                said.input = (input.remap)(&said.input, &mut |entity| view.admit(entity))?;
                self.by_tick.insert(tick, said);
            }
        }
        self.forget_before(context.tick);
        Ok(())
    }

    fn forget_before(&mut self, tick: u64) {
        while self.by_tick.keys().nth(1).is_some_and(|second| *second <= tick) {
            self.by_tick.pop_first();
        }
    }

    /// The input for `tick`, or else the latest before it if that is recent.
    fn at(&self, tick: u64) -> Option<&Said> {
        let latest = self.by_tick.range(tick.saturating_sub(MAX_REPEATS)..=tick).next_back();
        latest.map(|(_, said)| said)
    }
}

/// Writes the inputs of the next tick to the world. It may still hold those of the clients that are `gone`.
pub(super) fn apply(server: &mut Server, world: &mut World, gone: &[ClientId]) -> Result {
    let Some(input) = &server.catalogue.input else { return Ok(()) };
    let tick = server.tick + 1;
    // An entity that has lost its owner must not go on with the last input for ever.
    let mut abandoned = std::mem::take(&mut server.driven);
    for (entity, owner) in input.access.possessed(world) {
        if let Some(peer) = server.peers.get(&owner).filter(|peer| peer.has_joined()) {
            let bytes = peer.inputs.at(tick).map_or(&input.at_rest, |said| &said.input);
            input.component.overwrite(world, entity, bytes)?;
            server.driven.push(entity);
        } else if gone.contains(&owner) {
            abandoned.push(entity);
        }
    }
    server.driven.sort_unstable();
    abandoned.retain(|entity| server.driven.binary_search(entity).is_err());
    for entity in abandoned {
        input.component.overwrite(world, entity, &input.at_rest)?;
    }

    let said =
        server.peers.iter().filter_map(|(client, peer)| Some((*client, peer.inputs.at(tick)?)));
    let moments = Vec::from_iter(said.map(|(client, said)| (client, said.moment(tick))));
    server.catalogue.set_moments(world, &moments);
    Ok(())
}
