//! Applying one batch of commands, with each entity's edits merged.

use hashbrown::{HashMap, HashSet};

use super::CommandKind;
use super::children::linked;
use super::queue::{Command, Queue, Reach};
use crate::base::entity::{Entity, Location, TableId};
use crate::base::error::Error;
use crate::model::relation::Side;
use crate::model::state::Fate;
use crate::storage::bundle::{Leaf, Parts, Typed};
use crate::world::World;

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

impl Applier {
    /// Applies the batch and empties it. It stops early if a closure replaces the world.
    ///
    /// During a commit it returns false at the first closure that could not be undone, and leaves
    /// the commands from there on in the batch.
    ///
    /// # Safety
    /// The batch was staged on `world`.
    pub(super) unsafe fn apply(&mut self, world: &mut World) -> bool {
        let identity = world.staging.identity;
        let mut start = 0;
        self.first.clear();
        while start < self.batch.commands.len() && world.staging.identity == identity {
            let end = self.stretch_end(world, start);
            self.link(world, start, end);
            for position in start..self.batch.commands.len().min(end + 1) {
                if position == end && self.must_wait(world, position) {
                    return false;
                }
                let ahead = self.batch.commands.get(position + LOOKAHEAD);
                if let Some(entity) = ahead.and_then(Command::target) {
                    world.storage.prefetch_row(entity);
                }
                // SAFETY: the world is still the one that the batch was staged on.
                unsafe { self.apply_one(world, position) };
            }
            start = end + 1;
        }
        self.batch.clear();
        true
    }

    fn must_wait(&self, world: &World, position: usize) -> bool {
        world.journal.recording
            && matches!(
                self.batch.commands[position],
                Command::Call { reach: Reach::Unlimited, .. }
            )
    }

    /// The first command from `start` on that must find all earlier ones applied, and no later one.
    fn stretch_end(&mut self, world: &World, start: usize) -> usize {
        let (Queue { commands, arena }, parents) = (&self.batch, &mut self.parents);
        parents.clear();
        // Most stretches have no despawn after a child, so parents are listed only on demand.
        let (mut unlisted, mut has_children) = (start, false);
        for (position, command) in commands.iter().enumerate().skip(start) {
            match command {
                Command::Call { .. } | Command::Clone { .. } => return position,
                Command::Spawn(run) => has_children |= run.kind.has_parent,
                Command::Despawn { entity } if has_children => {
                    for earlier in &commands[std::mem::replace(&mut unlisted, position)..position] {
                        if let Command::Spawn(run) = earlier {
                            parents.extend(run.parents(arena));
                        }
                    }
                    // Its cascade may take one of the children with it.
                    if parents.contains(entity) || world.cascades_at(*entity, Side::Target) {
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
        let commands = &self.batch.commands;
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
        let mut next_cascade = end;
        for position in (start..end).rev() {
            let Some(entity) = commands[position].target() else { continue };
            // Edits are not merged across a despawn that may take their entity with it.
            let doomed = next_cascade < end && world.cascades_at(entity, Side::Source);
            let reach = position + 1..if doomed { next_cascade } else { end };
            let later = self.first.insert(entity, position as u32);
            self.next[position] =
                later.filter(|edit| reach.contains(&(*edit as usize))).unwrap_or(0);
            if matches!(commands[position], Command::Despawn { .. })
                && world.cascades_at(entity, Side::Target)
            {
                next_cascade = position;
            }
        }
    }

    unsafe fn apply_one(&mut self, world: &mut World, position: usize) {
        let command = &self.batch.commands[position];
        let found = command.target().map(|entity| world.locate(entity));
        // SAFETY: the caller's promise. Each command is taken before its value is moved out.
        unsafe {
            match (command, found) {
                (_, Some(Err(error))) => self.skip(world, position, error),
                (Command::Despawn { .. }, Some(Ok((entity, _)))) => {
                    self.take(position);
                    world.despawn_now(entity);
                }
                (_, Some(Ok(at))) => self.edit(world, position, at),
                (Command::Spawn(_), _) => self.spawn_run(world, position),
                (&Command::Clone { original, copy, state }, _) => {
                    self.take(position);
                    if let Err(error) = world.clone_staged(original, copy, state) {
                        world.staging.report.push(CommandKind::Other, error);
                    }
                }
                (&Command::Call { kind, offset, .. }, _) => {
                    self.take(position);
                    if let Err(error) = (kind.call)(self.batch.arena.at(offset), world) {
                        world.staging.report.push(CommandKind::Other, error);
                    }
                    world.recover();
                }
                _ => {}
            }
        }
    }

    /// The caller takes over the command's values.
    fn take(&mut self, position: usize) -> Command {
        std::mem::replace(&mut self.batch.commands[position], Command::Done)
    }

    fn skip(&mut self, world: &mut World, position: usize, error: Error) {
        let kind = match self.batch.commands[position] {
            Command::Insert { kind, .. } if kind.removes => CommandKind::Remove,
            Command::Insert { .. } => CommandKind::Insert,
            Command::Remove { .. } => CommandKind::Remove,
            _ => CommandKind::Despawn,
        };
        world.staging.report.push(kind, error);
        self.batch.discard(position);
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
            |position: &usize| matches!(self.batch.commands[*position], Command::Despawn { .. });
        let despawn = self.chain(first).find(is_despawn)?;
        let mut position = first?;
        while position != despawn {
            self.batch.discard(position);
            position = self.after(position)?;
        }
        Some(despawn)
    }

    /// Applies the insert or removal at `position`, with the later edits of the entity at `at`.
    unsafe fn edit(&mut self, world: &mut World, position: usize, at: (Entity, Location)) {
        // SAFETY: the entity is at `at`, and every edge is planned for its table and its values.
        unsafe {
            match (&self.batch.commands[position], self.after(position)) {
                // A transaction's log cannot take over a value that the bundle itself supersedes.
                (&Command::Insert { kind, offset, .. }, None)
                    if let Some(insert) = kind.insert.filter(|_| !world.journal.recording) =>
                {
                    self.take(position);
                    insert(world, at, self.batch.arena.at(offset));
                }
                (&Command::Remove { kind, .. }, None) => {
                    self.take(position);
                    let edge = world.edges.remove_by_key(&mut world.storage, kind, at.1.table);
                    world.edit(edge, at, Typed(()), &[]);
                }
                _ => {
                    if self.skip_to_despawn(Some(position)).is_some() {
                        return;
                    }
                    let mut parts = std::mem::take(&mut self.parts);
                    self.merge(world, &mut parts, Some(position), Some(at));
                    let edge = world.edges.find(&mut world.storage, at.1.table, parts.signature());
                    world.edit(edge, at, parts.source(), &[]);
                    parts.clear();
                    self.parts = parts;
                }
            }
        }
    }

    /// Takes each edit of the chain from `next`, which has no despawn, as a step of `parts`.
    fn merge(
        &mut self,
        world: &mut World,
        parts: &mut Parts,
        mut next: Option<usize>,
        existing: Option<(Entity, Location)>,
    ) {
        let storage = &mut world.storage;
        while let Some(position) = next {
            match self.take(position) {
                Command::Insert { kind, offset, .. } => {
                    let before = (!storage.components.all_fit_one_entity()).then(|| parts.mark());
                    // SAFETY: the command owned this value, and is gone.
                    unsafe { (kind.collect)(self.batch.arena.at(offset), parts, storage, false) };
                    parts.end_step(storage, existing);
                    let from = existing.map_or(TableId::EMPTY, |(_, at)| at.table);
                    if let Some(before) = before
                        && let Err(error) = parts.signature().check(storage, from)
                    {
                        // SAFETY: only one step was added since the mark.
                        unsafe { parts.go_back(before) };
                        world.staging.report.push(CommandKind::Insert, error);
                    }
                }
                Command::Remove { kind, .. } => kind.shape().each_leaf(u64::MAX, &mut |leaf| {
                    if let Leaf::Value(descriptor) = leaf {
                        parts.remove(storage.components.register(descriptor));
                    }
                }),
                _ => {}
            }
            next = self.after(position);
        }
    }

    unsafe fn spawn_run(&mut self, world: &mut World, position: usize) {
        while let Command::Spawn(run) = &mut self.batch.commands[position]
            && run.len() > 0
        {
            let arena = &self.batch.arena;
            // SAFETY: each of the run's records starts with an entity.
            let edited = |id: *mut Entity| self.first.contains_key(unsafe { &*id });
            let plain_run = world.states.fate(run.state) == Fate::Plain
                && run.recipe.as_ref().is_none_or(|recipe| recipe.tree.is_none());
            let direct = run.kind.spawn.filter(|_| plain_run);
            let unedited = match direct.is_some() && self.edits_staged {
                true => run.ids(arena).position(edited).unwrap_or(run.len()),
                false => run.len(),
            };
            // SAFETY: the records are of the run's kind, with ids that this world reserved.
            unsafe {
                match direct {
                    Some(spawn) if unedited > 0 => spawn(world, arena, run, unedited),
                    _ => self.spawn_merged(world, position),
                }
            }
        }
        self.take(position);
    }

    /// Spawns the first record of the run at `position`, with the later edits of its entity.
    unsafe fn spawn_merged(&mut self, world: &mut World, position: usize) {
        let Command::Spawn(run) = &mut self.batch.commands[position] else { return };
        let (storage, mut parts) = (&mut world.storage, std::mem::take(&mut self.parts));
        let parent = run.parents(&self.batch.arena).next();
        let record = run.pop(&self.batch.arena);
        // SAFETY: the record is of the run's kind, and has left the run.
        let entity = unsafe {
            (run.kind.collect)(record.add(run.kind.bundle_offset), &mut parts, storage, true);
            record.cast::<Entity>().read()
        };
        if let Some(recipe) = &run.recipe {
            recipe.supply(storage, &mut parts.step);
        }
        let (state, tree) = (run.state, run.recipe.as_ref().and_then(|recipe| recipe.tree.clone()));
        let joined = parts.step.add_state(storage, state.tag).then_some(state);
        let fate = joined.map_or(Fate::Plain, |state| world.states.fate(state));

        let first =
            self.first.get(&entity).filter(|_| self.edits_staged).map(|first| *first as usize);
        let edits = self.chain(first).find(|edit| *edit > position);
        if fate != Fate::Ended && parent.is_some_and(|parent| !world.admit_child(entity, parent)) {
            parts.clear();
            self.parts = parts;
            return;
        }
        let despawn = self.skip_to_despawn(edits);
        let mut edit = |world: &mut World, parts: &mut Parts| {
            self.merge(world, parts, edits, None);
            if fate == Fate::Covered {
                world.cover_staged(state, entity, parts);
            }
        };
        if despawn.is_some() || fate == Fate::Ended {
            despawn.map(|despawn| self.take(despawn));
            world.storage.entities.release(entity, world.storage.clock.now().stamp);
        } else if let Some(tree) = tree {
            // SAFETY: the id is reserved for this record.
            if let Err(error) = unsafe { tree.instantiate(world, entity, &mut parts, joined, edit) }
            {
                world.staging.report.push(CommandKind::Other, error);
            }
        } else {
            parts.end_step(&mut world.storage, None);
            edit(world, &mut parts);
            let edge = world.edges.find(&mut world.storage, TableId::EMPTY, parts.signature());
            // SAFETY: the edge was planned for these values, and the id is reserved for them.
            unsafe { world.place(edge, linked(entity, parent), parts.source()) };
        }
        parts.clear();
        self.parts = parts;
    }
}
