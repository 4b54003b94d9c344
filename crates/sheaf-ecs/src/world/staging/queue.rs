//! A queue of commands, with their values inline.

use std::alloc::Layout;
use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::CommandKind;
use super::kind::{Staged, Typed};
use crate::base::entity::{Entity, Realm, Reserved};
use crate::base::error::Result;
use crate::base::memory::{Arena, DropFn, FirstPanic, Handed, drop_fn};
use crate::storage::bundle::{Additions, Parts, Remove};
use crate::storage::component::Registry;
use crate::world::observer::Lost;
use crate::world::state::Birthplace;
use crate::world::{Guard, Recipe, World};

/// Each command owns the values at its offset, and they are `Send`. A command becomes `Done`, or a
/// record leaves its run, before its values are moved out.
#[derive(Default)]
pub(super) struct Queue {
    commands: Vec<Command>,
    arena: Arena,
    /// How many spawns have joined the run of an earlier one.
    joined: usize,
}

/// Its tag is a byte of its own, which is quicker to read than one packed into a field.
#[repr(u8)]
pub(super) enum Command {
    Done,
    Spawn(SpawnRun),
    Insert {
        entity: Entity,
        kind: &'static ValueKind,
        offset: usize,
    },
    Remove {
        entity: Entity,
        removal: Remove,
    },
    /// `lost` is set if edits were merged into the despawn, and lists what they would have left.
    Despawn {
        entity: Entity,
        lost: Option<Lost>,
    },
    /// Takes the place of a removal that was merged, to log it at its own turn.
    LogRemovals {
        entity: Entity,
        lost: Lost,
    },
    Clone {
        original: Entity,
        copy: Option<Reserved>,
        realm: Realm,
        state: Birthplace,
        apply: CloneEntityFn,
    },
    Call {
        kind: &'static ClosureKind,
        offset: usize,
        reach: Reach,
    },
}

/// Spawns a copy of an entity under an id, which an error uses up.
pub(crate) type CloneEntityFn = fn(&mut Guard<'_>, Entity, Reserved, Birthplace) -> Result<()>;

/// What a closure may do to the world.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// The closure changes only what an open transaction logs.
    Undoable,
    Unlimited,
}

/// Consecutive spawns that are alike. Their [`SpawnRecord`]s lie evenly spaced.
pub(super) struct SpawnRun {
    pub(super) kind: &'static ValueKind,
    pub(super) recipe: Option<Arc<Recipe>>,
    pub(super) state: Birthplace,
    span: OwnedRecords,
}

/// The records that a run still owns.
struct OwnedRecords {
    offset: usize,
    len: u32,
    /// That of their ids.
    realm: Realm,
}

/// One staged spawn. The id is at the start, whatever `S` is. A parallel loop leaves it out at first.
#[repr(C)]
struct SpawnRecord<S> {
    id: Option<Reserved>,
    value: S,
}

/// The functions for one [`Staged`] type. Those that take a mutable pointer move its value out.
#[allow(clippy::type_complexity)]
pub(super) struct ValueKind {
    /// This is never read. It keeps two types from sharing the address of one kind.
    _type: TypeId,
    pub(super) command: CommandKind,
    pub(super) is_self_contained: bool,
    realm: unsafe fn(*const u8) -> Realm,
    record_size: usize,
    /// Where the value lies in a [`SpawnRecord`].
    value_offset: usize,
    drop: Option<DropFn>,
    collect: unsafe fn(*mut u8, &mut Parts, &mut Registry, bool),
    parent: Option<unsafe fn(*const u8) -> Entity>,
    spawn: Option<unsafe fn(Guard<'_>, &Arena, &mut OwnedRecords, usize, Additions<'_>)>,
    insert: Option<unsafe fn(*mut u8, Guard<'_>, Entity) -> Result<()>>,
}

impl ValueKind {
    const fn of<S: Staged>() -> &'static Self {
        const {
            &Self {
                _type: TypeId::of::<S>(),
                command: S::COMMAND,
                is_self_contained: S::IS_SELF_CONTAINED,
                // SAFETY: the queue passes an `S` that it owns, while it is borrowed.
                realm: |value| unsafe { &*value.cast::<S>() }.realm(),
                record_size: size_of::<SpawnRecord<S>>(),
                value_offset: std::mem::offset_of!(SpawnRecord<S>, value),
                drop: drop_fn::<S>(),
                collect: |value, parts, components, spawning| {
                    // SAFETY: the queue passes an `S` that it has given up.
                    unsafe { value.cast::<S>().read() }.collect(parts, components, spawning);
                },
                parent: match S::PARENT {
                    // SAFETY: the queue passes an `S` that it owns, while it is borrowed.
                    Some(_) => Some(|value| S::PARENT.unwrap()(unsafe { &*value.cast() })),
                    None => None,
                },
                spawn: match S::SPAWN {
                    Some(_) => Some(|world, arena, span, count, additions| {
                        let records = SpawnRecords { arena, span, count, values: PhantomData };
                        S::SPAWN.unwrap()(world, records, additions);
                    }),
                    None => None,
                },
                insert: match S::INSERT {
                    Some(_) => Some(|value, world, entity| {
                        // SAFETY: the queue passes an `S` that it has given up.
                        S::INSERT.unwrap()(unsafe { value.cast::<S>().read() }, world, entity)
                    }),
                    None => None,
                },
            }
        }
    }

    pub(super) fn has_parent(&self) -> bool {
        self.parent.is_some()
    }

    pub(super) fn spawns_directly(&self) -> bool {
        self.spawn.is_some()
    }
}

/// The functions for one type of closure.
pub(super) struct ClosureKind {
    call: unsafe fn(*mut u8, &mut World) -> Result<()>,
    drop: Option<DropFn>,
}

impl ClosureKind {
    const fn of<F: FnOnce(&mut World) -> Result<()>>() -> &'static Self {
        const {
            &Self {
                // SAFETY: the queue passes an `F` that it has given up.
                call: |closure, world| (unsafe { closure.cast::<F>().read() })(world),
                drop: drop_fn::<F>(),
            }
        }
    }
}

/// The first `count` records of a run of `S`. Those that are not yielded stay in the queue.
pub(super) struct SpawnRecords<'q, S> {
    arena: &'q Arena,
    span: &'q mut OwnedRecords,
    /// This is at most the span's length.
    count: usize,
    values: PhantomData<S>,
}

impl<S> SpawnRecords<'_, S> {
    /// Splits off the first records, at most `most` of them.
    #[inline(always)]
    pub(super) fn front(&mut self, most: usize) -> SpawnRecords<'_, S> {
        let count = self.count.min(most);
        self.count -= count;
        SpawnRecords { arena: self.arena, span: self.span, count, values: PhantomData }
    }
}

impl<'q, S: 'q> Iterator for SpawnRecords<'q, S> {
    type Item = (Option<Reserved>, Handed<'q, S>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.count = self.count.checked_sub(1)?;
        precondition!(self.span.len > 0, "the run has as many records as were asked for");
        let record = self.arena.at(self.span.offset).cast::<SpawnRecord<S>>();
        self.span.offset += size_of::<SpawnRecord<S>>();
        self.span.len -= 1;
        // SAFETY: the record is of `S`, and has left the run, so nothing else drops it. The arena is
        // borrowed, so it stays in place.
        unsafe {
            Some(((&raw const (*record).id).read(), Handed::from_raw(&raw mut (*record).value)))
        }
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

impl<'q, S: 'q> ExactSizeIterator for SpawnRecords<'q, S> {}

impl<B> Typed<B> {
    #[inline(always)]
    pub(super) fn bundle(this: Handed<'_, Self>) -> Handed<'_, B> {
        // SAFETY: the wrapper is given up, and holds nothing but the bundle.
        unsafe { Handed::from_raw(&raw mut (*this.into_raw()).0) }
    }
}

impl SpawnRun {
    pub(super) fn len(&self) -> usize {
        self.span.len as usize
    }

    pub(super) fn realm(&self) -> Realm {
        self.span.realm
    }

    fn records(&self, arena: &Arena) -> impl Iterator<Item = *mut u8> + use<> {
        let first = arena.at(self.span.offset);
        let size = self.kind.record_size;
        (0..self.len()).map(move |index| first.wrapping_add(index * size))
    }
}

impl Command {
    /// The entity of a command that edits one.
    pub(super) fn target(&self) -> Option<Entity> {
        match *self {
            Self::Insert { entity, .. }
            | Self::Remove { entity, .. }
            | Self::Despawn { entity, .. } => Some(entity),
            _ => None,
        }
    }
}

/// Adding commands.
impl Queue {
    /// Stores `value`, for the command that is pushed or extended next.
    #[inline(always)]
    fn store<T: Send + 'static>(&mut self, value: T) -> usize {
        let offset = self.arena.push(Layout::new::<T>());
        // SAFETY: the place was just made for a `T`.
        unsafe { self.arena.at(offset).cast::<T>().write(value) };
        offset
    }

    /// Adds the command that `make` returns. With `Vec::push`, it would be built on the stack first,
    /// and copying it from there would stall.
    #[inline(always)]
    fn push(&mut self, make: impl FnOnce() -> Command) {
        self.commands.extend(std::iter::once_with(make));
    }

    #[inline(always)]
    pub(super) fn spawn<S: Staged>(
        &mut self,
        id: Option<Reserved>,
        realm: Realm,
        value: S,
        recipe: Option<&Arc<Recipe>>,
        state: Birthplace,
    ) {
        let offset = self.store(SpawnRecord { id, value });
        let kind = ValueKind::of::<S>();
        // The last command's values are the last in the arena, so this record follows its run.
        if let Some(Command::Spawn(run)) = self.commands.last_mut()
            && std::ptr::eq(run.kind, kind)
            && run.state == state
            && run.span.realm == realm
            && run.recipe.as_ref().map(Arc::as_ptr) == recipe.map(Arc::as_ptr)
            && run.span.offset + run.span.len as usize * size_of::<SpawnRecord<S>>() == offset
            && run.span.len < u32::MAX
        {
            run.span.len += 1;
            self.joined += 1;
        } else {
            let span = OwnedRecords { offset, len: 1, realm };
            self.push(|| Command::Spawn(SpawnRun { kind, recipe: recipe.cloned(), state, span }));
        }
    }

    #[inline]
    pub(super) fn insert<S: Staged>(&mut self, entity: Entity, value: S) {
        let offset = self.store(value);
        self.push(|| Command::Insert { entity, kind: ValueKind::of::<S>(), offset });
    }

    #[inline]
    pub(super) fn remove(&mut self, entity: Entity, removal: Remove) {
        self.push(|| Command::Remove { entity, removal });
    }

    #[inline]
    pub(super) fn despawn(&mut self, entity: Entity) {
        self.push(|| Command::Despawn { entity, lost: None });
    }

    pub(super) fn clone_entity(
        &mut self,
        original: Entity,
        copy: Option<Reserved>,
        realm: Realm,
        state: Birthplace,
        apply: CloneEntityFn,
    ) {
        self.commands.push(Command::Clone { original, copy, realm, state, apply });
    }

    #[inline]
    pub(super) fn call<F: FnOnce(&mut World) -> Result<()> + Send + 'static>(
        &mut self,
        reach: Reach,
        closure: F,
    ) {
        let offset = self.store(closure);
        self.commands.push(Command::Call { kind: ClosureKind::of::<F>(), offset, reach });
    }

    /// Moves the commands of `later` to the end of this queue.
    pub(super) fn append(&mut self, later: &mut Self) {
        if later.is_empty() {
            return;
        }
        let shift = self.arena.append(&later.arena);
        later.arena.reset();
        self.joined += std::mem::take(&mut later.joined);
        self.commands.extend(later.commands.drain(..).map(|mut command| {
            if let Command::Spawn(SpawnRun { span: OwnedRecords { offset, .. }, .. })
            | Command::Insert { offset, .. }
            | Command::Call { offset, .. } = &mut command
            {
                *offset += shift;
            }
            command
        }));
    }
}

/// Reading commands and carrying them out. A method that takes a position does nothing if the
/// command there is not of the kind that it is for.
impl Queue {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    /// How many commands were staged, with each spawn counted.
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.commands.len() + self.joined
    }

    #[inline(always)]
    pub(super) fn commands(&self) -> &[Command] {
        &self.commands
    }

    /// Takes the command out. The values of a spawn, an insert or a closure would leak.
    #[inline]
    pub(super) fn take(&mut self, position: usize) -> Command {
        std::mem::replace(&mut self.commands[position], Command::Done)
    }

    /// Puts a command that owns no values in the place of another such.
    pub(super) fn replace(&mut self, position: usize, command: Command) {
        self.commands[position] = command;
    }

    /// The id of each record of a run.
    pub(super) fn ids(&self, position: usize) -> impl Iterator<Item = Option<Entity>> {
        let (first, size, count) = match &self.commands[position] {
            Command::Spawn(run) => (run.span.offset, run.kind.record_size, run.len()),
            _ => (0, 0, 0),
        };
        (0..count).map(move |index| {
            let record = self.arena.at(first + index * size);
            // SAFETY: each record starts with its id, and the queue is borrowed.
            unsafe { &*record.cast::<Option<Reserved>>() }.as_ref().map(Reserved::entity)
        })
    }

    /// The parent in each record of a run of children.
    pub(super) fn parents(&self, position: usize) -> impl Iterator<Item = Entity> {
        let run = match &self.commands[position] {
            Command::Spawn(run) => run.kind.parent.zip(Some(run)),
            _ => None,
        };
        run.into_iter().flat_map(|(parent, run)| {
            // SAFETY: the function is for the values of this run, which owns them.
            let of = move |record: *mut u8| unsafe { parent(record.add(run.kind.value_offset)) };
            run.records(&self.arena).map(of)
        })
    }

    /// Shows `visit` the id of each staged spawn and clone with its realm, in order.
    pub(super) fn each_id(&mut self, mut visit: impl FnMut(&mut Option<Reserved>, Realm)) {
        for command in &mut self.commands {
            match command {
                Command::Spawn(run) => {
                    // SAFETY: each record starts with its id, and the queue is borrowed mutably.
                    run.records(&self.arena)
                        .for_each(|id| visit(unsafe { &mut *id.cast() }, run.span.realm));
                }
                Command::Clone { copy, realm, .. } => visit(copy, *realm),
                _ => {}
            }
        }
    }

    /// Where the next record of the run at `position` lies.
    pub(super) fn next_record(&self, position: usize) -> usize {
        match &self.commands[position] {
            Command::Spawn(run) => run.span.offset,
            _ => 0,
        }
    }

    /// The ids of the records that have left the run at `position`, from the one at `first` on.
    ///
    /// `first` came from [`next_record`](Self::next_record), and the queue was not cleared since.
    pub(super) fn ids_taken(&self, position: usize, first: usize) -> Vec<Entity> {
        let Command::Spawn(run) = &self.commands[position] else { return Vec::new() };
        let records = (first..run.span.offset).step_by(run.kind.record_size);
        // SAFETY: each record starts with its id, which has the layout of an `Option<Entity>`. Moving
        // a record out copies it, and leaves those bytes as they were.
        let id = |offset| unsafe { self.arena.at(offset).cast::<Option<Entity>>().read() };
        records.filter_map(id).collect()
    }

    /// Gives the spawns and clones among `commands` to another state.
    pub(super) fn set_birthplace(&mut self, commands: Range<usize>, birthplace: Birthplace) {
        for command in self.commands.iter_mut().take(commands.end).skip(commands.start) {
            if let Command::Spawn(SpawnRun { state, .. }) | Command::Clone { state, .. } = command {
                *state = birthplace;
            }
        }
    }

    /// Spawns the first `count` records of a run that [spawns directly](ValueKind::spawns_directly).
    pub(super) fn spawn_directly(&mut self, position: usize, count: usize, world: Guard<'_>) {
        if let Command::Spawn(SpawnRun { kind, recipe, state, span, .. }) =
            &mut self.commands[position]
            && let Some(spawn) = kind.spawn
        {
            let supply = recipe.as_ref().map(|recipe| &recipe.supply);
            let count = count.min(span.len as usize);
            // SAFETY: the function is for the values of this run, which has that many records.
            unsafe {
                spawn(world, &self.arena, span, count, Additions { state: state.tag, supply })
            }
        }
    }

    /// Adds the first record of a run to `parts`, and returns its id.
    pub(super) fn collect_spawn(
        &mut self,
        position: usize,
        parts: &mut Parts,
        components: &mut Registry,
    ) -> Option<Reserved> {
        let Command::Spawn(run) = &mut self.commands[position] else { return None };
        let record = run.records(&self.arena).next()?;
        run.span.offset += run.kind.record_size;
        run.span.len -= 1;
        // SAFETY: the record is of the run's kind and has left the run, so nothing else owns it.
        unsafe {
            (run.kind.collect)(record.add(run.kind.value_offset), parts, components, true);
            record.cast::<Option<Reserved>>().read()
        }
    }

    /// Carries out an insert whose value can go straight into its columns.
    #[inline]
    pub(super) fn insert_directly(
        &mut self,
        position: usize,
        world: Guard<'_>,
    ) -> Option<Result<()>> {
        let Command::Insert { entity, kind, offset } = self.commands[position] else { return None };
        let insert = kind.insert?;
        self.take(position);
        // SAFETY: the command owned a value of its kind there, and is gone.
        Some(unsafe { insert(self.arena.at(offset), world, entity) })
    }

    /// The realm that the value of an insert would ask for in a spawn.
    pub(super) fn inserted_realm(&self, position: usize) -> Realm {
        match self.commands[position] {
            // SAFETY: the command owns a value of its kind there.
            Command::Insert { kind, offset, .. } => unsafe { (kind.realm)(self.arena.at(offset)) },
            _ => Realm::Simulated,
        }
    }

    /// Adds the value of an insert to `parts`.
    pub(super) fn collect_insert(
        &mut self,
        position: usize,
        parts: &mut Parts,
        components: &mut Registry,
    ) {
        let Command::Insert { kind, offset, .. } = self.commands[position] else { return };
        self.take(position);
        // SAFETY: the command owned a value of its kind there, and is gone.
        unsafe { (kind.collect)(self.arena.at(offset), parts, components, false) }
    }

    /// Calls a closure.
    pub(super) fn call_closure(&mut self, position: usize, world: &mut World) -> Result<()> {
        let Command::Call { kind, offset, .. } = self.commands[position] else { return Ok(()) };
        self.take(position);
        // SAFETY: the command owned a closure of its kind there, and is gone.
        unsafe { (kind.call)(self.arena.at(offset), world) }
    }

    /// Drops the values of the command at `position`, which becomes `Done`.
    pub(super) fn discard(&mut self, position: usize) {
        let command = self.take(position);
        let (first, count, step, drop) = match &command {
            Command::Spawn(SpawnRun { kind, span, .. }) => {
                (span.offset + kind.value_offset, span.len as usize, kind.record_size, kind.drop)
            }
            Command::Insert { kind, offset, .. } => (*offset, 1, 0, kind.drop),
            Command::Call { kind, offset, .. } => (*offset, 1, 0, kind.drop),
            _ => return,
        };
        let Some(drop) = drop else { return };
        let mut panic = FirstPanic::default();
        for index in 0..count {
            // SAFETY: the command owned these values, and has left the queue.
            panic.catch(|| unsafe { drop(self.arena.at(first + index * step)) });
        }
        std::mem::drop(command);
        panic.resume();
    }

    /// Drops every command, even if a `Drop` panics, and keeps the memory.
    pub(super) fn clear(&mut self) {
        let mut panic = FirstPanic::default();
        // After a barrier, every command is done.
        if let Some(first) = self.commands.iter().position(|one| !matches!(one, Command::Done)) {
            (first..self.commands.len())
                .for_each(|position| panic.catch(|| self.discard(position)));
        }
        // SAFETY: the list only shrinks. Every command is `Done`, which owns nothing.
        unsafe { self.commands.set_len(0) };
        self.arena.reset();
        self.joined = 0;
        panic.resume();
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.clear();
    }
}
