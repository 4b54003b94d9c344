//! Making the world's entities, components, resources and states equal to the mirror's.

use sheaf_ecs::prelude::*;

use super::link::PATIENCE;
use super::mirror::{Mirror, Replica};
use super::{links, states};
use crate::components::{original_of, owner_of};
use crate::protocol::Catalogue;
use crate::protocol::access::Access;
use crate::wire::packets::{global_id, is_global};
use crate::wire::row::{Dated, Row};
use crate::{ClientId, Predicted, Remote, Replicated, Result};

/// Applies what has arrived to a world that takes no steps.
pub(super) fn in_place(world: &mut World, mirror: &mut Mirror, catalogue: &Catalogue) -> Result {
    if mirror.has_news {
        Pass::new(world, mirror, catalogue, true).run()?;
    }
    Ok(())
}

/// Corrects a world that has predicted up to the mirror's tick, and says whether a predicted entity
/// was wrong.
pub(super) fn correct(
    world: &mut World,
    mirror: &mut Mirror,
    catalogue: &Catalogue,
) -> Result<bool> {
    let is_current = mirror.predicted_at == mirror.tick;
    Pass::new(world, mirror, catalogue, is_current).run()
}

/// The replicated entities that the world has spawned by itself.
fn unconfirmed(world: &World) -> Vec<Entity> {
    let all = world.query::<(Entity, Has<Disabled>)>().with::<Replicated>().without::<Remote>();
    all.iter().map(|(entity, _)| entity).filter(|entity| !entity.is_transient()).collect()
}

/// Takes `Remote` from the clones of copies, which are spawns like any other.
fn disown_clones(world: &mut World) {
    let all = world.query::<(Entity, &Remote, Has<Disabled>)>();
    let clones = all.iter().filter(|(entity, remote, _)| !remote.is_of(*entity));
    for clone in Vec::from_iter(clones.map(|(entity, ..)| entity)) {
        // An observer may have despawned it.
        _ = world.remove::<Remote>(clone);
    }
}

/// Marks the spawns that `client` predicts, and despawns the others, whose originals the server sends.
pub(super) fn sort_out_spawns(world: &mut World, client: Option<ClientId>) {
    disown_clones(world);
    for entity in unconfirmed(world) {
        // An entity may have gone with its parent, so these can fail.
        if world.has::<Predicted>(entity) {
            continue;
        } else if client.is_some() && owner_of(world, entity) == client {
            _ = world.insert(entity, Predicted);
        } else {
            _ = world.despawn(entity);
        }
    }
}

/// One comparison of every replica with the world. It trusts no record of changes, since observers, a
/// restore or the game may have written to a copy.
struct Pass<'a> {
    world: &'a mut World,
    mirror: &'a mut Mirror,
    catalogue: &'a Catalogue,
    /// Whether the mirror has what is predicted as of its tick. If not, a row of an earlier tick is
    /// no reason to doubt a prediction.
    is_current: bool,
    was_wrong: bool,
    bundle: DynamicBundle,
    bytes: Vec<u8>,
}

impl<'a> Pass<'a> {
    fn new(
        world: &'a mut World,
        mirror: &'a mut Mirror,
        catalogue: &'a Catalogue,
        is_current: bool,
    ) -> Self {
        let bundle = DynamicBundle::new();
        let bytes = Vec::new();
        Self { world, mirror, catalogue, is_current, was_wrong: false, bundle, bytes }
    }

    fn run(mut self) -> Result<bool> {
        self.match_all()?;
        if self.match_states()? {
            // A state's callbacks spawn, despawn and insert what the server's did, or something else.
            self.match_all()?;
        }
        // Observers have spawned these just now, and the server sends what its own did.
        let mut doubles = unconfirmed(self.world);
        doubles.retain(|entity| !self.mirror.pending.contains_key(entity));
        self.despawn(doubles);
        self.mirror.slots.iter_mut().flatten().for_each(|replica| replica.is_dirty = false);
        self.mirror.has_news = false;
        Ok(self.was_wrong)
    }

    fn match_all(&mut self) -> Result {
        disown_clones(self.world);
        self.despawn_departed();
        self.spawn_arrived()?;
        for slot in 0..self.mirror.slots.len() {
            let replica = self.mirror.slots[slot].as_ref();
            let Some(replica) = replica.filter(|one| !self.is_doubtful(one)) else { continue };
            let row = replica.newest().row.clone();
            match replica.local {
                Some(local) => self.match_components(local, &row)?,
                None if is_global(replica.id) => self.match_resource(replica.id, &row)?,
                None => {}
            }
            if let Some(replica) = &mut self.mirror.slots[slot] {
                replica.matched_at = self.mirror.tick;
            }
        }
        let mut kinds = self.catalogue.kinds.iter();
        if kinds.any(|kind| matches!(kind.access, Access::Relation(_) | Access::Key)) {
            let copies = self.mirror.copies().filter(|(_, replica)| !self.is_doubtful(replica));
            let copies = Vec::from_iter(copies.map(|(local, one)| (local, &one.newest().row)));
            links::match_all(self.world, self.mirror, self.catalogue, &copies)?;
        }
        Ok(())
    }

    /// Whether the replica is predicted, and may have changed on the server since its newest row.
    /// Taking that row for the present would set it back, so the prediction stands for a while.
    fn is_doubtful(&self, replica: &Replica) -> bool {
        let newest = replica.newest();
        let is_predicted = || match replica.local {
            Some(local) => {
                newest.row.get(self.catalogue.predicted).is_some()
                    && (self.world.has::<Predicted>(local) || !self.world.contains(local))
            }
            None => is_global(replica.id) && !replica.is_dirty,
        };
        !self.is_current
            && newest.tick < self.mirror.tick
            && (1..=PATIENCE).contains(&(self.mirror.tick - replica.matched_at))
            && is_predicted()
    }

    fn despawn_departed(&mut self) {
        let copies = self.world.query::<(Entity, &Remote, Has<Disabled>)>();
        let departed =
            copies.iter().filter(|(local, remote, _)| !self.mirror.is_copy(*local, **remote));
        let departed = departed.map(|(local, ..)| local).filter(|local| !local.is_transient());
        self.despawn(Vec::from_iter(departed));
    }

    fn despawn(&mut self, entities: Vec<Entity>) {
        // One can take another with it, so all of them let go of the copies that stay before any goes.
        for &entity in &entities {
            self.was_wrong |= self.world.has::<Predicted>(entity);
            links::spare_sources(self.world, self.mirror, self.catalogue, entity);
        }
        for entity in entities {
            // It may have gone with its parent.
            _ = self.world.despawn(entity);
        }
    }

    /// Gives each replica that lacks one an entity: a predicted spawn that resembles it, or a new one.
    fn spawn_arrived(&mut self) -> Result {
        let mut candidates = unconfirmed(self.world);
        for slot in 0..self.mirror.slots.len() {
            let Some(replica) = &self.mirror.slots[slot] else { continue };
            if is_global(replica.id)
                || replica.local.and_then(|local| original_of(self.world, local))
                    == Some(replica.id)
                || self.is_doubtful(replica)
            {
                continue;
            }
            let id = replica.id;
            let Dated { tick, row } = replica.newest().clone();
            let (local, matched_at) = match self.take_likest(&mut candidates, &row)? {
                Some(local) => (local, tick),
                None => (self.world.spawn((Replicated, Stateless)), self.mirror.tick),
            };
            // This fails only if an observer has despawned it.
            _ = self.world.insert(local, Remote::new(id, local));
            if let Some(replica) = &mut self.mirror.slots[slot] {
                replica.local = Some(local);
                replica.is_dirty = true;
                replica.matched_at = matched_at;
            }
        }
        self.refute(candidates);
        Ok(())
    }

    /// Despawns the spawns that nothing has taken over, apart from those whose originals may yet come.
    fn refute(&mut self, mut spawns: Vec<Entity>) {
        let tick = self.mirror.tick;
        let earlier = std::mem::take(&mut self.mirror.pending);
        spawns.retain(|&spawn| {
            let since = earlier.get(&spawn).copied().unwrap_or(tick);
            let is_pending =
                !self.is_current && tick - since <= PATIENCE && self.world.has::<Predicted>(spawn);
            self.mirror.pending.extend(is_pending.then_some((spawn, since)));
            !is_pending
        });
        self.despawn(spawns);
    }

    /// Takes the candidate that has the row's components, with the nearest values.
    fn take_likest(&mut self, candidates: &mut Vec<Entity>, row: &Row) -> Result<Option<Entity>> {
        if row.get(self.catalogue.predicted).is_none() {
            return Ok(None);
        }
        let mut best: Option<(f64, usize)> = None;
        for (position, candidate) in candidates.iter().enumerate() {
            if let Some(distance) = self.distance(*candidate, row)?
                && best.is_none_or(|(least, _)| distance < least)
            {
                best = Some((distance, position));
            }
        }
        Ok(best.map(|(_, position)| candidates.remove(position)))
    }

    fn distance(&mut self, candidate: Entity, row: &Row) -> Result<Option<f64>> {
        let mut distance = 0.0;
        for (number, kind, access) in self.catalogue.components() {
            self.bytes.clear();
            match (access.read(self.world, candidate, &mut self.bytes)?, row.get(number)) {
                (true, Some(value)) => {
                    distance +=
                        kind.layout.distance(&self.bytes, &self.mirror.translate(kind, value)?);
                }
                (false, None) => {}
                _ => return Ok(None),
            }
        }
        Ok(Some(distance))
    }

    fn match_components(&mut self, local: Entity, row: &Row) -> Result {
        let is_predicted = self.world.has::<Predicted>(local);
        self.bundle.clear();
        let mut differs = false;
        for (number, kind, access) in self.catalogue.components() {
            let Some(value) = row.get(number) else { continue };
            let value = self.mirror.translate(kind, value)?;
            self.bytes.clear();
            if !access.read(self.world, local, &mut self.bytes)? || self.bytes != *value {
                access.stage(self.world, &value, &mut self.bundle)?;
                differs = true;
            }
        }
        if differs && self.world.contains(local) {
            self.world.insert_dynamic(local, &mut self.bundle)?;
        }
        // This comes second, since an insert brings the components that it requires.
        for (number, _, access) in self.catalogue.components() {
            if row.get(number).is_none() && access.has(self.world, local) {
                access.remove(self.world, local);
                differs = true;
            }
        }
        self.was_wrong |= differs && is_predicted;
        Ok(())
    }

    fn match_resource(&mut self, id: Entity, row: &Row) -> Result {
        let found = self.catalogue.numbered().find(|(number, _)| global_id(*number) == id);
        let Some((number, kind)) = found else { return Ok(()) };
        let Access::Resource(access) = &kind.access else { return Ok(()) };
        let wanted = row.get(number).map(|value| self.mirror.translate(kind, value)).transpose()?;
        self.bytes.clear();
        let present = access.read(self.world, &mut self.bytes)?.then_some(&*self.bytes);
        if present != wanted.as_deref() {
            access.write(self.world, wanted.as_deref())?;
        }
        Ok(())
    }

    /// Ends and begins listed states until they are the server's, and says whether it did any.
    fn match_states(&mut self) -> Result<bool> {
        let mut kinds = self.catalogue.numbered();
        let found = kinds.find(|(_, kind)| matches!(kind.access, Access::States));
        let value = found.and_then(|(number, _)| {
            let replica =
                self.mirror.find(global_id(number)).filter(|one| !self.is_doubtful(one))?;
            replica.newest().row.get(number).cloned()
        });
        let Some(value) = value else { return Ok(false) };
        let has_changed = states::match_all(self.world, self.mirror, self.catalogue, &value)?;
        if self.mirror.predicted_at == self.mirror.tick {
            self.mirror.states_matched_at = self.mirror.tick;
        }
        Ok(has_changed)
    }
}
