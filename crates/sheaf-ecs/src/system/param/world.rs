//! What each parameter declares, and what it then borrows from the world.

#![allow(unsafe_code)]

use std::any::{TypeId, type_name};
use std::sync::Arc;

use super::resource::Asker;
use super::{Context, Local, Res, ResMut, Setup, Single, SystemParam};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::memory::Now;
use crate::base::name::{Naming, TypeName};
use crate::base::schema::Value;
use crate::model::index::{IndexKey, ValueIndex};
use crate::model::worlds::{SharedRead, SharedStore, SharedWrite};
use crate::query::dynamic::{Beside, Bindings, DynamicQuery, Matches, Permit};
use crate::query::{Filter, Query, Scope, Term};
use crate::storage::MatchingTables;
use crate::storage::component::{Component, ComponentId, Tag};
use crate::storage::relation::{Relation, Relations};
use crate::storage::resource::{Resource, ResourceDescriptor};
use crate::system::access::{Access, Borrowed};
use crate::system::condition::Standing;
use crate::system::memory::LocalType;
use crate::system::{ConfirmedEvents, EventReader, EventWriter, Removed, Time};
use crate::world::World;
use crate::world::keys::Keys;
#[cfg(feature = "random")]
use crate::world::random::Random;
use crate::world::random::RandomCopy;
use crate::world::staging::Commands;

// SAFETY: the shape lists every column that the query touches.
unsafe impl<Q: Term, F: Filter> SystemParam for Query<'_, Q, F> {
    type Item<'w> = Query<'w, Q, F>;
    type State = MatchingTables;

    fn declare(access: &mut Access) {
        access.query(Self::SHAPE);
    }

    fn prepare(setup: &mut Setup) -> MatchingTables {
        // `filter` can add `Changed` for any tracked component that the query uses.
        let looks =
            &mut setup.world.guard().systems_mut().memory_mut(setup.record).looks_for_changes;
        Self::SHAPE.each_access(&mut |component, _| *looks |= component.tracked);
        *looks |= Self::SHAPE.facts.reads_ticks;
        MatchingTables::default()
    }

    #[inline(always)]
    unsafe fn fetch<'w>(
        matches: &'w mut MatchingTables,
        context: Context<'w>,
    ) -> Result<Self::Item<'w>> {
        let Context { since, now, .. } = context;
        // SAFETY: declaring checked the shape for aliasing, and no other borrow of its columns clashes.
        unsafe {
            let storage = &context.world().storage();
            // An index may have ended the stamp period since the batch began.
            let now = Now { stamp: storage.clock.stamp(), ..now };
            let tables = Some(matches.update(storage, Self::test));
            Ok(Query::new(Scope { storage, tables, since, now, shared: true, grain: 0 }))
        }
    }
}

// SAFETY: it borrows what its query does.
unsafe impl<Q: Term, F: Filter> SystemParam for Single<'_, Q, F> {
    type Item<'w> = Single<'w, Q, F>;
    type State = MatchingTables;

    fn declare(access: &mut Access) {
        access.single(Query::<Q, F>::declare);
    }

    fn prepare(setup: &mut Setup) -> Self::State {
        Query::<Q, F>::prepare(setup)
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        context: Context<'w>,
    ) -> Result<Self::Item<'w>> {
        // SAFETY: the state and the declared borrows are those of the query.
        Single::of(unsafe { Query::<Q, F>::fetch(state, context) }?)
    }

    const MARKS_ROW: bool = true;

    #[inline]
    unsafe fn probe(state: &mut Self::State, context: Context<'_>) -> Result<()> {
        // SAFETY: the state and the declared borrows are those of the query.
        unsafe { Query::<Q, F>::fetch(state, context) }?.single().map(drop)
    }
}

/// Implements [`SystemParam`] for a parameter that is made from a shared borrow of the world.
///
/// Each use says why `fetch` touches only what `declare` lists.
macro_rules! world_param {
    (
        $(#[$attribute:meta])* [$($generics:tt)*] $param:ty as $item:ty;
        declare($access:pat) $declare:block
        prepare($setup:pat) -> $state:ty $prepare:block
        fetch($world:pat, $kept:pat) $fetch:block
    ) => {
        $(#[$attribute])*
        // SAFETY: the use of this macro says why `fetch` touches only what `declare` lists.
        unsafe impl<$($generics)*> SystemParam for $param {
            type Item<'w> = $item;
            type State = $state;

            fn declare($access: &mut Access) $declare

            fn prepare($setup: &mut Setup) -> $state $prepare

            #[inline]
            unsafe fn fetch<'w>($kept: &'w mut $state, context: Context<'w>) -> Result<$item> {
                // SAFETY: no parameter that is lent meanwhile clashes with what was declared.
                let $world = unsafe { context.world() };
                $fetch
            }
        }
    };
    ($(#[$attribute:meta])* [$($generics:tt)*] $param:ty as $item:ty;
        declare($access:pat) $declare:block fetch($world:pat) $fetch:block) => {
        world_param! {
            $(#[$attribute])* [$($generics)*] $param as $item;
            declare($access) $declare prepare(_) -> () {} fetch($world, _) $fetch
        }
    };
}

fn resource<R: Resource>() -> Borrowed {
    Borrowed::Resource(ResourceDescriptor::of::<R>().into())
}

fn events<E: 'static>() -> Borrowed {
    let name = TypeName::of(const { &Naming::new(None, type_name::<E>) });
    Borrowed::Events(TypeId::of::<E>(), name)
}

// SAFETY: it reads the resource that it declares.
unsafe impl<R: Resource> SystemParam for Res<'_, R> {
    type Item<'w> = Res<'w, R>;
    type State = RandomCopy;

    fn declare(access: &mut Access) {
        access.read(resource::<R>());
    }

    fn prepare(_: &mut Setup) -> RandomCopy {
        RandomCopy::default()
    }

    #[inline]
    unsafe fn fetch<'w>(copy: &'w mut RandomCopy, context: Context<'w>) -> Result<Res<'w, R>> {
        // SAFETY: no parameter that is lent meanwhile writes `R`.
        let world = unsafe { context.world() };
        let (value, ticks) = world.resources().get_dated(world.storage().revisions.shown)?;
        let value = world.occasion().share_with(context.key, value, copy, world.activity());
        Ok(Res { value, ticks, asker: Asker::of(context) })
    }
}

// SAFETY: it writes the resource that it declares.
unsafe impl<R: Resource> SystemParam for ResMut<'_, R> {
    type Item<'w> = ResMut<'w, R>;
    type State = ();

    fn declare(access: &mut Access) {
        access.write(resource::<R>());
    }

    fn prepare(_: &mut Setup) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), context: Context<'w>) -> Result<ResMut<'w, R>> {
        // SAFETY: nothing else that is lent meanwhile touches `R`.
        let (world, (value, ticks)) = unsafe {
            let world = context.world();
            (world, world.resources().get_unchecked_mut(world.storage().clock.stamp())?)
        };
        world.occasion().lend_to(context.key, &*value, world.activity());
        Ok(ResMut { value, ticks, now: context.now.tick, asker: Asker::of(context) })
    }
}

// SAFETY: it reads the resource that it declares, and the store has a lock of its own.
world_param! {
    [C: Component] SharedRead<'_, C> as SharedRead<'w, C>;
    declare(access) { access.read(resource::<SharedStore<C>>()) }
    fetch(world) { world.resources().get::<SharedStore<C>>()?.read(world) }
}

// SAFETY: as for `SharedRead`. Declaring a write keeps the world's systems from waiting for the lock.
world_param! {
    [C: Component] SharedWrite<'_, C> as SharedWrite<'w, C>;
    declare(access) { access.write(resource::<SharedStore<C>>()) }
    fetch(world) { world.resources().get::<SharedStore<C>>()?.write(world) }
}

// SAFETY: it declares `Commands`, so the system has no other and is given a seat.
unsafe impl SystemParam for Commands<'_> {
    type Item<'w> = Commands<'w>;
    /// The system's name, if it is a watcher.
    type State = Option<Arc<str>>;

    fn declare(access: &mut Access) {
        access.write(Borrowed::Commands);
    }

    fn prepare(setup: &mut Setup) -> Self::State {
        setup.presenter.clone()
    }

    #[inline]
    unsafe fn fetch<'w>(name: &'w mut Self::State, context: Context<'w>) -> Result<Commands<'w>> {
        // SAFETY: nothing else that is lent meanwhile has this system's queue or its seat.
        Ok(unsafe { context.world().commands_unchecked(name.as_deref(), context.seated) })
    }
}

// SAFETY: it writes the queue of events that it declares.
world_param! {
    [E: Send + Sync + 'static] EventWriter<'_, E> as EventWriter<'w, E>;
    declare(access) { access.write(events::<E>()) }
    prepare(setup) -> usize { setup.world.guard().systems_mut().logs.position::<E>() }
    fetch(world, queue) {
        // SAFETY: nothing else that is lent meanwhile touches the queue's items.
        Ok(EventWriter(unsafe { world.systems().logs.queue(*queue).items.lend() }))
    }
}

// SAFETY: it reads the queue of events that it declares, and moves only its own position in it.
world_param! {
    [E: Send + Sync + 'static] EventReader<'_, E> as EventReader<'w, E>;
    declare(access) {
        access.read(events::<E>());
        access.reads_logs = true;
    }
    prepare(setup) -> (usize, usize) { Self::join(setup) }
    fetch(world, positions) { Ok(EventReader::at(&world.systems().logs, *positions)) }
}

// SAFETY: it reads the queue of events that it declares, and moves only its own position in it.
world_param! {
    #[diagnostic::do_not_recommend]
    [E: Send + Sync + 'static] ConfirmedEvents<'_, E> as ConfirmedEvents<'w, E>;
    declare(access) {
        EventReader::<E>::declare(access);
        access.reads_confirmed = true;
    }
    prepare(setup) -> (usize, usize) { Self::join(setup) }
    fetch(world, positions) { Ok(ConfirmedEvents::at(&world.systems().logs, *positions)) }
}

// SAFETY: removals are logged only through `&mut World`, and it moves only its own position.
world_param! {
    [T: Component] Removed<'_, T> as Removed<'w, T>;
    declare(access) { access.reads_logs = true }
    prepare(setup) -> (usize, usize, bool) { Self::join(setup) }
    fetch(world, positions) { Ok(Removed::at(&world.systems().logs, *positions)) }
}

// SAFETY: links and their payloads change only through `&mut World`.
world_param! {
    [R: Relation] Relations<'_, R> as Relations<'w, R>;
    declare(access) { access.read(Borrowed::Structure) }
    fetch(world) { Ok(world.relations()) }
}

// SAFETY: keys change only through `&mut World`.
world_param! {
    [] Keys<'_> as Keys<'w>;
    declare(access) { access.read(Borrowed::Structure) }
    fetch(world) { Ok(world.keys()) }
}

// SAFETY: it declares that it reads `C` in every row, and a refresh reads no other component.
world_param! {
    [C: Component, K: IndexKey] ValueIndex<'_, C, K> as ValueIndex<'w, C, K>;
    declare(access) { access.query(<&C>::SHAPE) }
    fetch(world) { world.value_index() }
}

#[cfg(feature = "space")]
mod space {
    use super::*;
    use crate::model::space::{Grid, GridMut, Point, SpatialIndex, SpatialIndexMut, Writer};

    fn declare_radius<C: Component, R: Component>(access: &mut Access) {
        if TypeId::of::<R>() != TypeId::of::<C>() {
            access.query(<&R>::SHAPE);
        }
    }

    // SAFETY: it declares that it reads `C` and `R` in every row, and a refresh reads no other.
    world_param! {
        [C: Component, P: Point, R: Component] SpatialIndex<'_, C, P, R> as SpatialIndex<'w, C, P, R>;
        declare(access) {
            access.query(<&C>::SHAPE);
            declare_radius::<C, R>(access);
        }
        fetch(world) { world.spatial_index_with_radii() }
    }

    // SAFETY: it declares that it reads `C` in every row, and a refresh reads no other component.
    world_param! {
        [C: Component, const D: usize] Grid<'_, C, D> as Grid<'w, C, D>;
        declare(access) { access.query(<&C>::SHAPE) }
        fetch(world) { world.grid() }
    }

    /// Implements [`SystemParam`] for a view that writes `C` and reads the radius in `$radius`.
    macro_rules! moving_param {
        ([$($generics:tt)*] $name:ident<$($argument:ident),*>, $radius:ident) => {
            // SAFETY: it declares the query that it writes through, which covers every row, and the
            // one other component that a refresh reads.
            unsafe impl<$($generics)*> SystemParam for $name<'_, $($argument),*> {
                type Item<'w> = $name<'w, $($argument),*>;
                type State = MatchingTables;

                fn declare(access: &mut Access) {
                    Writer::<C>::declare(access);
                    declare_radius::<C, $radius>(access);
                }

                fn prepare(_: &mut Setup) -> MatchingTables {
                    MatchingTables::default()
                }

                #[inline]
                unsafe fn fetch<'w>(
                    matches: &'w mut MatchingTables,
                    context: Context<'w>,
                ) -> Result<Self::Item<'w>> {
                    // SAFETY: the state and the declared borrows include those of the query.
                    unsafe { $name::new(context.world(), Writer::<C>::fetch(matches, context)?) }
                }
            }
        };
    }

    moving_param!([C: Component, P: Point, R: Component] SpatialIndexMut<C, P, R>, R);
    moving_param!([C: Component, const D: usize] GridMut<C, D>, C);
}

// SAFETY: the stack of states changes only through `&mut World`.
world_param! {
    [S: Tag] Standing<S> as Standing<S>;
    declare(_) {}
    fetch(world) { Ok(Standing::of(world)) }
}

// SAFETY: it declares that it reads everything.
world_param! {
    #[diagnostic::do_not_recommend]
    [] &World as &'w World;
    declare(access) { access.read(Borrowed::World) }
    fetch(world) { Ok(world) }
}

#[diagnostic::do_not_recommend]
// SAFETY: it declares that it writes everything.
unsafe impl SystemParam for &mut World {
    type Item<'w> = &'w mut World;
    type State = ();

    fn declare(access: &mut Access) {
        access.write(Borrowed::World);
    }

    fn prepare(_: &mut Setup) {}

    unsafe fn fetch<'w>(_: &'w mut (), context: Context<'w>) -> Result<&'w mut World> {
        // SAFETY: the system runs alone, with its memory moved out of the world.
        Ok(unsafe { &mut *context.world })
    }
}

// SAFETY: each `Local` of a system has a position of its own in that system's memory.
unsafe impl<T: Default + Send + Sync + 'static> SystemParam for Local<'_, T> {
    type Item<'w> = Local<'w, T>;
    type State = usize;

    fn declare(access: &mut Access) {
        access.write(Borrowed::Local);
        access.locals.push(LocalType::of::<T>());
    }

    fn prepare(setup: &mut Setup) -> usize {
        Self::claim(setup)
    }

    #[inline]
    unsafe fn fetch<'w>(position: &'w mut usize, context: Context<'w>) -> Result<Local<'w, T>> {
        // SAFETY: the list is this run's alone, and the other `Local`s point into other boxes.
        Ok(Local::at(unsafe { &mut *context.locals }, *position))
    }
}

/// The parameter of a run-time system. `TRACKS` is whether that may look for changes.
pub(in crate::system) struct Declared<'w, const TRACKS: bool>(
    Context<'w>,
    #[cfg_attr(not(feature = "random"), allow(dead_code))] &'w mut RandomCopy,
);

// SAFETY: by itself it lends only the time. Only a run-time system takes it, and gives it a permit that
// lists just what was added to that system's borrows.
unsafe impl<const TRACKS: bool> SystemParam for Declared<'_, TRACKS> {
    type Item<'w> = Declared<'w, TRACKS>;
    type State = RandomCopy;

    fn declare(access: &mut Access) {
        access.read(resource::<Time>());
    }

    fn prepare(setup: &mut Setup) -> RandomCopy {
        setup.world.guard().systems_mut().memory_mut(setup.record).looks_for_changes |= TRACKS;
        RandomCopy::default()
    }

    unsafe fn fetch<'w>(copy: &'w mut RandomCopy, context: Context<'w>) -> Result<Self::Item<'w>> {
        Ok(Declared(context, copy))
    }
}

impl<'w, const TRACKS: bool> Declared<'w, TRACKS> {
    /// The running system's node must borrow all that `permit` lists.
    pub(in crate::system) fn with(self, permit: &'w Permit) -> DeclaredWorld<'w> {
        DeclaredWorld {
            // SAFETY: every use of the world is checked against the permit, or reads only structure.
            world: unsafe { self.0.world() },
            beside: Beside { permit, since: self.0.since },
            now: self.0.now,
            #[cfg(feature = "random")]
            random: (self.0.key, Some(self.1), None),
        }
    }
}

/// A world in which nothing else writes what the permit lists, or reads what that may write.
pub(in crate::system) struct DeclaredWorld<'w> {
    world: &'w World,
    beside: Beside<'w>,
    now: Now,
    /// The system's key, the room for its copy of the resource until that is made, and then the copy.
    #[cfg(feature = "random")]
    random: (u64, Option<&'w mut RandomCopy>, Option<&'w Random>),
}

impl<'w> DeclaredWorld<'w> {
    /// The world, to read only the time, and what cannot change while systems share it.
    pub(in crate::system) fn structure(&self) -> &'w World {
        self.world
    }

    /// The world, to read also this component.
    pub(in crate::system) fn reading(&self, component: ComponentId) -> Result<&World> {
        self.beside.permit.check_component(self.world.component_info(component)?, false)?;
        Ok(self.world)
    }

    /// The world, to read also this resource.
    pub(in crate::system) fn reading_resource(&self, name: &str) -> Result<&World> {
        self.beside.permit.check_resource(&self.world.resource_named(name)?.kind, false)?;
        Ok(self.world)
    }

    fn now(&self) -> Now {
        // An index may have ended the stamp period since the batch began.
        Now { stamp: self.world.storage().clock.stamp(), ..self.now }
    }

    pub(in crate::system) fn bindings(&self, query: &DynamicQuery) -> Result<Bindings> {
        self.world.storage().bindings(query, &|key| self.world.find(key), Some(self.beside))
    }

    pub(in crate::system) fn select(&self, query: &DynamicQuery) -> Result<Matches<'_>> {
        let keys = &|key: &str| self.world.find(key);
        // SAFETY: no other system writes what the permit lists, and this one cannot while it is borrowed.
        unsafe { Matches::new(self.world.storage(), query, keys, Some(self.beside), self.now()) }
    }

    pub(in crate::system) fn select_mut(
        &mut self,
        query: &DynamicQuery,
    ) -> Result<Matches<'_, true>> {
        let keys = &|key: &str| self.world.find(key);
        // SAFETY: no other system clashes with the permit, and this one is borrowed mutably.
        unsafe { Matches::new(self.world.storage(), query, keys, Some(self.beside), self.now()) }
    }

    pub(in crate::system) fn write_value(
        &mut self,
        entity: Entity,
        component: ComponentId,
        path: &str,
        new: &Value,
    ) -> Result<()> {
        let info = self.world.component_info(component)?;
        self.beside.permit.check_component(info, true)?;
        // SAFETY: no other system touches the component, and this one is borrowed mutably.
        unsafe {
            self.world.storage().write_value_unchecked(entity, info.index(), path, new, self.now())
        }
    }

    pub(in crate::system) fn set_resource_value(
        &mut self,
        name: &str,
        path: &str,
        new: &Value,
    ) -> Result<()> {
        let info = self.world.resource_named(name)?;
        self.beside.permit.check_resource(&info.kind, true)?;
        info.kind.data()?;
        // SAFETY: no other system touches the resource, and this one is borrowed mutably.
        let value =
            unsafe { self.world.resources().get_unchecked_mut_at(info.position, self.now()) };
        info.kind.set(value.ok_or_else(|| info.missing())?, path, new)
    }

    #[cfg(feature = "random")]
    pub(in crate::system) fn random(&mut self) -> Result<&'w Random> {
        self.beside.permit.check_resource(&ResourceDescriptor::of::<Random>().into(), false)?;
        let original = self.world.resources().get::<Random>()?;
        let (key, room, copy) = &mut self.random;
        if let Some(room) = room.take() {
            let activity = self.world.activity();
            *copy = Some(self.world.occasion().share_with(*key, original, room, activity));
        }
        Ok(copy.expect("the copy was made"))
    }
}
