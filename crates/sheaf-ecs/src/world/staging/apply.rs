//! Applying one batch of commands, with each entity's edits merged.

use std::any::TypeId;
use std::cell::LazyCell;

use hashbrown::HashSet;

use super::CommandKind;
use super::positions::Positions;
use super::queue::{Command, Queue, Reach};
use crate::base::entity::{Entity, Location, Realm, TableId};
use crate::base::error::{Error, Result};
use crate::storage::bundle::{Leaf, Parts, Placement};
use crate::storage::component::{ComponentIndex, Transient};
use crate::storage::relation::Side;
use crate::world::observer::Lost;
use crate::world::{Guard, World};

/// A command's row is fetched this many commands early, so that the cache misses overlap.
const LOOKAHEAD: usize = 4;
/// Entities whose indexes are this close tend to be in neighbouring rows, which need no such help.
const NEARBY: u32 = 16;

/// A batch, and the memory for applying it.
#[derive(Default)]
pub(super) struct Applier {
    pub(super) batch: Queue,
    /// For each command of the stretch, the next that edits the same entity; 0 if none.
    next: Vec<u32>,
    /// The first edit of each entity in the latest stretch that has one. A stretch is a series of
    /// commands within which edits are merged.
    first: Positions,
    /// The entities that the stretch gives children.
    parents: HashSet<Entity>,
    /// Whether the stretch edits an entity that is not alive, and so may be one that it spawns.
    edits_staged: bool,
    parts: Parts,
    /// What each step of the latest merge took from its entity, by the step's position. Systems read
    /// these removals as if nothing had been merged.
    losses: Vec<(usize, Lost)>,
    /// The position of the run being spawned, and where its records began.
    spawning: Option<(usize, usize)>,
}

/// While observers listen, a run is spawned in pieces of this many, so that a runaway stops in time.
const OBSERVED_SPAWNS: usize = 256;

impl Guard<'_> {
    /// Lists a skipped command in the barrier's report.
    #[cold]
    pub(super) fn report(&mut self, command: CommandKind, error: Error) {
        self.world.staging.report.push(command, error);
    }
}

impl Applier {
    /// Applies a batch that was staged on `world`, and empties it. It stops early if a closure
    /// replaces the world, since the reserved ids are of no use in another.
    ///
    /// It leaves the rest in the batch once the next wave is over its limit. During a commit it does
    /// so at the first closure that could not be undone, and only then returns false.
    pub(super) fn apply(&mut self, mut world: Guard<'_>) -> bool {
        let identity = world.staging.identity;
        let mut start = self.despawn_all(&mut world);
        self.first.clear();
        while start < self.batch.commands().len() && world.staging.identity == identity {
            let end = self.stretch_end(&world, start);
            self.link(&world, start, end);
            for position in start..self.batch.commands().len().min(end + 1) {
                if position == end && self.must_wait(&world, position) {
                    return false;
                }
                let ahead = self.batch.commands().get(position + LOOKAHEAD);
                if let Some(entity) = ahead.and_then(Command::target) {
                    world.storage.prefetch_row(entity);
                }
                self.apply_one(&mut world, position);
                if world.world.staging.is_overrun() {
                    return true;
                }
            }
            start = end + 1;
        }
        self.batch.clear();
        true
    }

    /// Applies the despawns that a batch starts with, if nothing hears of them and only spawns follow.
    /// They need no merging then. Returns how many commands it applied.
    fn despawn_all(&mut self, world: &mut Guard<'_>) -> usize {
        let is_despawn = |command: &Command| matches!(command, Command::Despawn { lost: None, .. });
        let count = self.batch.commands().iter().take_while(|command| is_despawn(command)).count();
        let mut rest = self.batch.commands()[count..].iter();
        if world.is_watched() || !rest.all(|command| matches!(command, Command::Spawn(_))) {
            return 0;
        }
        for position in 0..count {
            let Command::Despawn { entity, lost: None } = self.batch.commands()[position] else {
                continue;
            };
            // Such a command owns nothing, and dropping it would read all of it.
            std::mem::forget(self.batch.take(position));
            if let Some(&Command::Despawn { entity: ahead, .. }) =
                self.batch.commands().get(position + LOOKAHEAD)
                && ahead.index().abs_diff(entity.index()) > NEARBY
            {
                world.storage.prefetch_row(ahead);
            }
            if !world.despawn(entity) {
                world.report(CommandKind::Despawn, Error::NoSuchEntity { entity });
            }
        }
        count
    }

    /// After a panic, uses up the ids of the spawns that left the batch and did not come alive.
    #[cold]
    pub(super) fn release_lost_ids(&mut self, mut world: Guard<'_>) {
        let Some((position, first)) = self.spawning.take() else { return };
        for entity in self.batch.ids_taken(position, first).into_iter().rev() {
            if let Some(id) = world.storage.entities.of(entity).still_reserved(entity) {
                world.release(id);
            }
        }
    }

    fn must_wait(&self, world: &World, position: usize) -> bool {
        let command = &self.batch.commands()[position];
        world.journal.is_recording()
            && matches!(command, Command::Call { reach: Reach::Unlimited, .. })
    }

    /// The first command from `start` on that must find all earlier ones applied, and no later one.
    fn stretch_end(&mut self, world: &World, start: usize) -> usize {
        let commands = self.batch.commands();
        self.parents.clear();
        // Most stretches have no despawn after a child, so parents are listed only on demand.
        let mut unlisted = start;
        let mut has_children = false;
        for (position, command) in commands.iter().enumerate().skip(start) {
            match command {
                Command::Call { .. } | Command::Clone { .. } => return position,
                Command::Spawn(run) => has_children |= run.kind.has_parent(),
                Command::Despawn { entity, .. } if has_children => {
                    let earlier = std::mem::replace(&mut unlisted, position)..position;
                    self.parents.extend(earlier.flat_map(|earlier| self.batch.parents(earlier)));
                    // The despawn's cascade may take one of the children with it.
                    if self.parents.contains(entity) || dooms_simulated(world, *entity) {
                        return position;
                    }
                }
                _ => {}
            }
        }
        commands.len()
    }

    /// Chains together the edits of each entity in the stretch `start..end`.
    fn link(&mut self, world: &World, start: usize, end: usize) {
        let commands = self.batch.commands();
        assert!(commands.len() <= u32::MAX as usize, "too many staged commands");
        self.next.resize(commands.len(), 0);
        self.next[start..end].fill(0);
        let stretch = &commands[start..end];
        self.edits_staged = stretch.iter().any(|command| matches!(command, Command::Spawn(_)))
            && stretch.iter().filter_map(Command::target).any(|entity| !world.contains(entity));
        let edits =
            |command: &Command| matches!(command, Command::Insert { .. } | Command::Remove { .. });
        if stretch.len() < 2 || !(self.edits_staged || stretch.iter().any(edits)) {
            return;
        }
        let relations = &world.storage.relations;
        let mut next_cascade = end;
        let is_despawn = |command: &Command| matches!(command, Command::Despawn { .. });
        let first_despawn = LazyCell::new(|| stretch.iter().position(is_despawn));
        self.first.expect(commands.len() - start);
        for position in (start..end).rev() {
            let Some(entity) = commands[position].target() else { continue };
            // Any despawn may take a transient entity with it, and none ends the stretch for that.
            if entity.is_transient() && first_despawn.is_some_and(|at| start + at < position) {
                continue;
            }
            // Edits are not merged across a despawn that may take their entity with it.
            let doomed = next_cascade < end && relations.cascades_at(entity, Side::Source);
            let reach = position + 1..if doomed { next_cascade } else { end };
            let later = self.first.insert(entity, position as u32);
            self.next[position] =
                later.filter(|edit| reach.contains(&(*edit as usize))).unwrap_or(0);
            if is_despawn(&commands[position]) && dooms_simulated(world, entity) {
                next_cascade = position;
            }
        }
    }

    #[inline(always)]
    fn apply_one(&mut self, world: &mut Guard<'_>, position: usize) {
        let (command, outcome) = match self.batch.commands()[position] {
            Command::Done => return,
            Command::Spawn(_) => return self.spawn_run(world.reborrow(), position),
            Command::LogRemovals { .. } => return self.log_removals(world.reborrow(), position),
            Command::Despawn { entity, .. } => {
                let was_alive = match self.batch.take(position) {
                    Command::Despawn { lost: Some(lost), .. } => {
                        world.reborrow().despawn_as_if(entity, lost)
                    }
                    _ => world.despawn(entity),
                };
                if was_alive {
                    return;
                }
                (CommandKind::Despawn, Err(Error::NoSuchEntity { entity }))
            }
            Command::Insert { entity, kind, .. } => {
                let is_alone = self.after(position).is_none();
                let direct =
                    is_alone.then(|| self.batch.insert_directly(position, world.reborrow()));
                let merged = || self.edit_merged(world.reborrow(), position, entity);
                (kind.command, direct.flatten().unwrap_or_else(merged))
            }
            Command::Remove { entity, removal } if self.after(position).is_none() => {
                self.batch.take(position);
                (CommandKind::Remove, world.edit(entity, removal))
            }
            Command::Remove { entity, .. } => {
                (CommandKind::Remove, self.edit_merged(world.reborrow(), position, entity))
            }
            Command::Clone { .. } => {
                (CommandKind::Other, self.clone_entity(world.reborrow(), position))
            }
            Command::Call { .. } => (CommandKind::Other, self.call(world.reborrow(), position)),
        };
        if let Err(error) = outcome {
            world.reborrow().report(command, error);
            self.batch.discard(position);
        }
    }

    /// Calls a closure. If that changes states, the later spawns of the batch join the new one.
    fn call(&mut self, mut world: Guard<'_>, position: usize) -> Result<()> {
        let before = world.states.birthplace();
        let outcome = world.lend(|world| self.batch.call_closure(position, world));
        let after = world.states.birthplace();
        if after != before {
            self.batch.set_birthplace(position..usize::MAX, after);
        }
        outcome
    }

    /// Logs the removals that a merge has left at `position`, if any.
    fn log_removals(&mut self, mut world: Guard<'_>, position: usize) {
        if let Command::LogRemovals { entity, lost } = self.batch.take(position) {
            lost.into_iter().for_each(|component| world.note_removal(component, entity));
        }
    }

    fn clone_entity(&mut self, mut world: Guard<'_>, position: usize) -> Result<()> {
        let Command::Clone { original, copy, realm, state, apply } = self.batch.take(position)
        else {
            return Ok(());
        };
        let copy = copy.unwrap_or_else(|| world.reserve(realm));
        apply(&mut world, original, copy, state)
    }

    /// The command at `position`, and the later edits of its entity.
    fn chain(&self, position: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(position, |position| self.after(*position))
    }

    fn after(&self, position: usize) -> Option<usize> {
        Some(self.next[position] as usize).filter(|next| *next != 0)
    }

    /// The position of the first despawn in the chain from `first`.
    fn despawn_in(&self, first: Option<usize>) -> Option<usize> {
        let commands = self.batch.commands();
        self.chain(first).find(|position| matches!(commands[*position], Command::Despawn { .. }))
    }

    /// Drops the edits from `first` up to their entity's despawn. Returns what the entity would have
    /// lost in that despawn, if any removals are logged. `parts` has the earlier steps.
    fn drop_edits(
        &mut self,
        world: &mut Guard<'_>,
        parts: &mut Parts,
        (entity, location): (Entity, Option<Location>),
        first: Option<usize>,
        despawn: usize,
    ) -> Option<Lost> {
        if !world.observers.logs_any_removals() {
            let mut next = first;
            while let Some(position) = next.filter(|position| *position != despawn) {
                self.batch.discard(position);
                next = self.after(position);
            }
            return None;
        }
        let existing = location.map(|location| (entity, location));
        // This ends the step of a spawn, and does nothing otherwise.
        parts.end_step(&mut world.world.storage, existing);
        self.merge(world, parts, first, existing);
        self.stage_losses(entity);
        let own = location.into_iter().flat_map(|at| world.storage.components_of(entity, at));
        let all: Vec<_> =
            own.map(|info| info.index()).chain(parts.signature().attached()).collect();
        all.into_iter().for_each(|component| parts.remove(component));
        Some(lost_in_step(world, parts, existing))
    }

    /// Has each removal of the latest merge logged when its turn comes.
    fn stage_losses(&mut self, entity: Entity) {
        for (position, lost) in self.losses.drain(..) {
            self.batch.replace(position, Command::LogRemovals { entity, lost });
        }
    }

    /// Applies the insert or removal at `position` together with the later edits of its entity.
    fn edit_merged(&mut self, mut world: Guard<'_>, position: usize, entity: Entity) -> Result<()> {
        let (_, location) = world.locate(entity)?;
        let mut parts = std::mem::take(&mut self.parts);
        let first = Some(position);
        if let Some(despawn) = self.despawn_in(first) {
            let lost =
                self.drop_edits(&mut world, &mut parts, (entity, Some(location)), first, despawn);
            self.batch.replace(despawn, Command::Despawn { entity, lost });
            self.log_removals(world, position);
        } else {
            self.merge(&mut world, &mut parts, first, Some((entity, location)));
            let storage = &mut world.world.storage;
            let renewed: Lost = parts.renewed().collect();
            let values = parts.placement(storage, location.table);
            let edge = values.edge(storage, location.table);
            world.overrule_cover(entity, edge);
            let mut change = world.forewarn(entity, edge);
            change.forget_removals();
            world.edit_unannounced(&mut change, values)?;
            renewed.into_iter().for_each(|one| world.world.storage.count_as_added(entity, one));
            self.stage_losses(entity);
            self.log_removals(world.reborrow(), position);
            world.announce(change);
        }
        parts.clear();
        self.parts = parts;
        Ok(())
    }

    /// Takes each edit of the chain from `next`, up to any despawn, as a step of `parts`.
    fn merge(
        &mut self,
        world: &mut Guard<'_>,
        parts: &mut Parts,
        mut next: Option<usize>,
        existing: Option<(Entity, Location)>,
    ) {
        self.losses.clear();
        while let Some(position) = next
            && !matches!(self.batch.commands()[position], Command::Despawn { .. })
        {
            let entity = self.batch.commands()[position].target().expect("it is an edit");
            let storage = &mut world.world.storage;
            if let Command::Remove { removal, .. } = self.batch.commands()[position] {
                self.batch.take(position);
                removal.shape().each_leaf(u64::MAX, &mut |leaf| {
                    if let Leaf::Value(descriptor) = leaf {
                        parts.remove(storage.components.register(descriptor));
                    }
                });
            } else if self.batch.inserted_realm(position) > entity.realm() {
                world.report(CommandKind::Insert, Error::TransientLater { entity });
                self.batch.discard(position);
            } else {
                let before = (!storage.components.all_fit_one_entity()).then(|| parts.mark());
                self.batch.collect_insert(position, parts, &mut storage.components);
                parts.end_step(storage, existing);
                let from = existing.map_or(TableId::EMPTY, |(_, at)| at.table);
                if let Some(before) = before
                    && let Err(error) = parts.signature().check(storage, from)
                {
                    parts.go_back(before);
                    world.report(CommandKind::Insert, error);
                }
            }
            if let Some(command) = keep_realm(world, parts, entity) {
                world.report(command, Error::TransientLater { entity });
            }
            let lost = lost_in_step(world, parts, existing);
            if !lost.is_empty() {
                self.losses.push((position, lost));
            }
            next = self.after(position);
        }
    }

    fn spawn_run(&mut self, mut world: Guard<'_>, position: usize) {
        self.spawning = Some((position, self.batch.next_record(position)));
        let piece = if world.is_listening() { OBSERVED_SPAWNS } else { usize::MAX };
        while let Command::Spawn(run) = &self.batch.commands()[position]
            && run.len() > 0
        {
            let is_direct = run.kind.spawns_directly()
                && !world.states.has_ended(run.state)
                && run.recipe.as_ref().is_none_or(|recipe| recipe.tree.is_none());
            let is_edited = |id: Option<Entity>| id.is_some_and(|id| self.first.get(id).is_some());
            let direct = match (is_direct, self.edits_staged) {
                (false, _) => 0,
                (true, false) => run.len().min(piece),
                (true, true) => {
                    self.batch.ids(position).take(piece).take_while(|id| !is_edited(*id)).count()
                }
            };
            if direct > 0 {
                self.batch.spawn_directly(position, direct, world.reborrow());
            } else if is_direct && let Some(insert) = self.lone_insert(&world, position) {
                self.batch.spawn_directly(position, 1, world.reborrow());
                if let Some(Err(error)) = self.batch.insert_directly(insert, world.reborrow()) {
                    world.report(CommandKind::Insert, error);
                }
            } else {
                let mut parts = std::mem::take(&mut self.parts);
                if let Err(error) = self.spawn_merged(&mut world, position, &mut parts) {
                    world.report(CommandKind::Other, error);
                }
                parts.clear();
                self.parts = parts;
            }
            if world.world.staging.is_overrun() {
                self.spawning = None;
                return;
            }
        }
        self.spawning = None;
        self.batch.take(position);
    }

    /// The only edit of the entity that the run at `position` spawns next, if that is a typed insert
    /// and nothing could tell that the two are not merged. Moving the last row of a table is quicker
    /// than merging.
    fn lone_insert(&self, world: &World, position: usize) -> Option<usize> {
        let entity = self.batch.ids(position).next()??;
        let insert = self.first.get(entity)? as usize;
        let commands = self.batch.commands();
        let (Command::Spawn(run), Command::Insert { kind, .. }) =
            (&commands[position], &commands[insert])
        else {
            return None;
        };
        let is_plain = !run.kind.has_parent()
            && kind.is_self_contained
            && !(world.is_watched() || world.states.covers_any())
            && world.storage.components.all_fit_one_entity();
        (is_plain && insert > position && self.after(insert).is_none()).then_some(insert)
    }

    /// Spawns the first record of the run at `position`, with the later edits of its entity.
    fn spawn_merged(
        &mut self,
        world: &mut Guard<'_>,
        position: usize,
        parts: &mut Parts,
    ) -> Result<()> {
        let parent = self.batch.parents(position).next();
        let id = self.batch.collect_spawn(position, parts, world.components_mut());
        let Command::Spawn(run) = &self.batch.commands()[position] else { return Ok(()) };
        let id = id.unwrap_or_else(|| world.reserve(run.realm()));
        let entity = id.entity();
        if let Some(recipe) = &run.recipe {
            recipe.supply.add_to(&mut parts.step, world.components_mut());
        }
        let birthplace = run.state;
        let tree = run.recipe.as_ref().and_then(|recipe| recipe.tree.clone());
        if let Some(Err(error)) = parent.map(|parent| world.locate(parent)) {
            world.release(id);
            return Err(error);
        }
        let any_parent = parent.or_else(|| tree.as_ref()?.parent());
        let Some(state) = world.state_for_staged(&mut parts.step, any_parent, birthplace) else {
            world.release(id);
            return Ok(());
        };

        let first = self.first.get(entity).filter(|_| self.edits_staged);
        let edits = self.chain(first.map(|first| first as usize)).find(|edit| *edit > position);
        let despawn = self.despawn_in(edits);
        if let Some(tree) = tree {
            // A doomed instance is spawned all the same, so that its descendants' removals are logged.
            let edits = edits.filter(|_| despawn.is_none());
            let mut edit = |world: &mut Guard<'_>, parts: &mut Parts| {
                self.merge(world, parts, edits, None);
                self.stage_losses(entity);
            };
            return tree.instantiate(world, id, parts, state, &mut edit);
        }
        if let Some(despawn) = despawn {
            let lost = self.drop_edits(world, parts, (entity, None), edits, despawn);
            let lost = lost.unwrap_or_default();
            self.batch.replace(despawn, Command::LogRemovals { entity, lost });
            world.release(id);
            return Ok(());
        }
        parts.end_spawn_step(world.components_mut());
        self.merge(world, parts, edits, None);
        self.stage_losses(entity);
        let values = world.plan_spawn(parts);
        match parent {
            Some(parent) => world
                .under_parent(Some(id), entity.realm(), parent)
                .map(|id| _ = world.spawn_child(id, values)),
            None => Ok(_ = world.spawn(Some(id), values)),
        }
    }
}

/// Whether despawning `entity` may take simulated entities with it. What a transient one takes differs
/// between peers, so it must not decide which edits are merged.
fn dooms_simulated(world: &World, entity: Entity) -> bool {
    !entity.is_transient() && world.storage.relations.cascades_at(entity, Side::Target)
}

/// Takes back what the latest step did to the entity's `Transient`, and says what kind it was then.
fn keep_realm(world: &World, parts: &mut Parts, entity: Entity) -> Option<CommandKind> {
    let tag = world.storage.components.index_of(TypeId::of::<Transient>());
    match entity.realm() {
        Realm::Simulated => parts.forget_given(tag).then_some(CommandKind::Insert),
        Realm::Transient => parts.forget_removed(tag).then_some(CommandKind::Remove),
    }
}

/// What the latest step of `parts` took from its entity, as far as systems read those removals.
fn lost_in_step(world: &World, parts: &mut Parts, existing: Option<(Entity, Location)>) -> Lost {
    let had = |one| existing.is_some_and(|(entity, at)| world.storage.has(entity, at, one));
    let is_logged = |component: &ComponentIndex| world.observers.logs_removals_of(*component);
    parts.drain_lost(had).filter(is_logged).collect()
}
