//! Applying one batch of commands, with each entity's edits merged.

use hashbrown::{HashMap, HashSet};

use super::CommandKind;
use super::queue::{Command, Queue, Reach};
use crate::base::entity::{Entity, Location, TableId};
use crate::base::error::{Error, Result};
use crate::storage::bundle::{Leaf, Parts};
use crate::storage::relation::Side;
use crate::world::state::Fate;
use crate::world::{Guard, World};

/// A command's row is fetched this many commands early, so that the cache misses overlap.
const LOOKAHEAD: usize = 4;

/// A batch, and the memory for applying it.
#[derive(Default)]
pub(super) struct Applier {
    pub(super) batch: Queue,
    /// For each command of the stretch, the next that edits the same entity; 0 if none.
    next: Vec<u32>,
    /// The first edit of each entity in the latest stretch that has one. A stretch is a series of
    /// commands within which edits are merged.
    first: HashMap<Entity, u32>,
    /// The entities that the stretch gives children.
    parents: HashSet<Entity>,
    /// Whether the stretch edits an entity that is not alive, and so may be one that it spawns.
    edits_staged: bool,
    parts: Parts,
}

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
    /// During a commit it returns false at the first closure that could not be undone, and leaves
    /// the commands from there on in the batch.
    pub(super) fn apply(&mut self, mut world: Guard<'_>) -> bool {
        let identity = world.staging.identity;
        let mut start = 0;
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
            }
            start = end + 1;
        }
        self.batch.clear();
        true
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
                Command::Despawn { entity } if has_children => {
                    let earlier = std::mem::replace(&mut unlisted, position)..position;
                    self.parents.extend(earlier.flat_map(|earlier| self.batch.parents(earlier)));
                    // The despawn's cascade may take one of the children with it.
                    let relations = &world.storage.relations;
                    if self.parents.contains(entity) || relations.cascades_at(*entity, Side::Target)
                    {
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
        for position in (start..end).rev() {
            let Some(entity) = commands[position].target() else { continue };
            // Edits are not merged across a despawn that may take their entity with it.
            let doomed = next_cascade < end && relations.cascades_at(entity, Side::Source);
            let reach = position + 1..if doomed { next_cascade } else { end };
            let later = self.first.insert(entity, position as u32);
            self.next[position] =
                later.filter(|edit| reach.contains(&(*edit as usize))).unwrap_or(0);
            if matches!(commands[position], Command::Despawn { .. })
                && relations.cascades_at(entity, Side::Target)
            {
                next_cascade = position;
            }
        }
    }

    #[inline(always)]
    fn apply_one(&mut self, world: &mut Guard<'_>, position: usize) {
        let (command, outcome) = match self.batch.commands()[position] {
            Command::Done => return,
            Command::Spawn(_) => return self.spawn_run(world.reborrow(), position),
            Command::Despawn { entity } => {
                self.batch.take(position);
                if world.despawn(entity) {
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
            Command::Call { .. } => {
                (CommandKind::Other, world.lend(|world| self.batch.call_closure(position, world)))
            }
        };
        if let Err(error) = outcome {
            world.reborrow().report(command, error);
            self.batch.discard(position);
        }
    }

    fn clone_entity(&mut self, mut world: Guard<'_>, position: usize) -> Result<()> {
        let Command::Clone { original, copy, state, apply } = self.batch.take(position) else {
            return Ok(());
        };
        let copy = copy.unwrap_or_else(|| world.reserve());
        apply(&mut world, original, copy, state)
    }

    /// The command at `position`, and the later edits of its entity.
    fn chain(&self, position: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(position, |position| self.after(*position))
    }

    fn after(&self, position: usize) -> Option<usize> {
        Some(self.next[position] as usize).filter(|next| *next != 0)
    }

    /// If the chain from `first` has a despawn, drops the edits before it and returns its position.
    fn skip_to_despawn(&mut self, first: Option<usize>) -> Option<usize> {
        let is_despawn =
            |position: &usize| matches!(self.batch.commands()[*position], Command::Despawn { .. });
        let despawn = self.chain(first).find(is_despawn)?;
        let mut position = first?;
        while position != despawn {
            self.batch.discard(position);
            position = self.after(position)?;
        }
        Some(despawn)
    }

    /// Applies the insert or removal at `position` together with the later edits of its entity.
    fn edit_merged(&mut self, mut world: Guard<'_>, position: usize, entity: Entity) -> Result<()> {
        let at = world.locate(entity)?;
        if self.skip_to_despawn(Some(position)).is_some() {
            return Ok(());
        }
        let mut parts = std::mem::take(&mut self.parts);
        self.merge(&mut world, &mut parts, Some(position), Some(at));
        let values = parts.placement(&mut world.world.storage, at.1.table);
        world.edit(entity, values)?;
        parts.clear();
        self.parts = parts;
        Ok(())
    }

    /// Takes each edit of the chain from `next`, which has no despawn, as a step of `parts`.
    fn merge(
        &mut self,
        world: &mut Guard<'_>,
        parts: &mut Parts,
        mut next: Option<usize>,
        existing: Option<(Entity, Location)>,
    ) {
        while let Some(position) = next {
            let storage = &mut world.world.storage;
            if let Command::Remove { removal, .. } = self.batch.commands()[position] {
                self.batch.take(position);
                removal.shape().each_leaf(u64::MAX, &mut |leaf| {
                    if let Leaf::Value(descriptor) = leaf {
                        parts.remove(storage.components.register(descriptor));
                    }
                });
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
            next = self.after(position);
        }
    }

    fn spawn_run(&mut self, mut world: Guard<'_>, position: usize) {
        while let Command::Spawn(run) = &self.batch.commands()[position]
            && run.len() > 0
        {
            let is_direct = run.kind.spawns_directly()
                && world.states.fate(run.state) == Fate::Plain
                && run.recipe.as_ref().is_none_or(|recipe| recipe.tree.is_none());
            let is_edited = |id: Option<Entity>| id.is_some_and(|id| self.first.contains_key(&id));
            let direct = match (is_direct, self.edits_staged) {
                (false, _) => 0,
                (true, false) => run.len(),
                (true, true) => self.batch.ids(position).position(is_edited).unwrap_or(run.len()),
            };
            if direct > 0 {
                self.batch.spawn_directly(position, direct, world.reborrow());
            } else {
                let mut parts = std::mem::take(&mut self.parts);
                if let Err(error) = self.spawn_merged(&mut world, position, &mut parts) {
                    world.report(CommandKind::Other, error);
                }
                parts.clear();
                self.parts = parts;
            }
        }
        self.batch.take(position);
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
        let id = id.unwrap_or_else(|| world.reserve());
        let entity = id.entity();
        let Command::Spawn(run) = &self.batch.commands()[position] else { return Ok(()) };
        if let Some(recipe) = &run.recipe {
            recipe.supply.add_to(&mut parts.step, world.components_mut());
        }
        let state = run.state;
        let tree = run.recipe.as_ref().and_then(|recipe| recipe.tree.clone());
        let joined = parts.step.add_state(world.components_mut(), state.tag).then_some(state);
        let fate = joined.map_or(Fate::Plain, |state| world.states.fate(state));

        let first = self.first.get(&entity).filter(|_| self.edits_staged);
        let edits = self.chain(first.map(|first| *first as usize)).find(|edit| *edit > position);
        if let Some(Err(error)) =
            parent.filter(|_| fate != Fate::Ended).map(|one| world.locate(one))
        {
            world.release(id);
            return Err(error);
        }
        let despawn = self.skip_to_despawn(edits);
        if despawn.is_some() || fate == Fate::Ended {
            despawn.map(|despawn| self.batch.take(despawn));
            world.release(id);
            return Ok(());
        }
        let mut edit = |world: &mut Guard<'_>, parts: &mut Parts| {
            self.merge(world, parts, edits, None);
            if fate == Fate::Covered {
                world.cover_staged(state, entity, parts);
            }
        };
        if let Some(tree) = tree {
            return tree.instantiate(world, id, parts, joined, &mut edit);
        }
        parts.end_spawn_step(world.components_mut());
        edit(world, parts);
        let values = world.plan_spawn(parts);
        match parent {
            Some(parent) => {
                world.under_parent(Some(id), parent).map(|id| _ = world.spawn(id, values))
            }
            None => Ok(_ = world.spawn(Some(id), values)),
        }
    }
}
