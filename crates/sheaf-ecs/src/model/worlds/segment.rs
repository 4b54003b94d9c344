//! One world's part of a shared store: a lane for each part of the value, and each row's owner.

use std::alloc;
use std::any::TypeId;
use std::marker::PhantomData;
use std::ptr::NonNull;

use hashbrown::HashMap;

use super::EntityIndex;
use crate::base::entity::Entity;
use crate::base::memory::{Block, CACHE_LINE, FirstPanic, Fit};
use crate::query::{Filter, Query, Term};
use crate::storage::component::{Borrow, Component, LaneLayout, Layout};

type Pointers<C> = <<C as Component>::Layout as Layout<C>>::Pointers;

/// The rows of every world's entities.
pub(super) struct Segments<C: Component> {
    segments: Vec<Segment<C>>,
    /// Holds every segment, if their size is fixed. All rows then hold valid values, owned or not.
    fixed: Option<Backing>,
    /// Otherwise there is one segment, and these give out its rows by entity index, so that memory
    /// follows the number of values and not the size of an id.
    rows: HashMap<u32, usize>,
    vacant: Vec<usize>,
}

struct Segment<C: Component> {
    lanes: Pointers<C>,
    /// A row that has an owner holds a value.
    owners: Vec<Option<Entity>>,
    /// The memory of the lanes. It is empty if they are in the store's backing instead.
    block: Block,
    values: PhantomData<C>,
}

// SAFETY: the lanes hold components, which are `Send + Sync`, in memory that the store owns.
unsafe impl<C: Component> Send for Segments<C> {}
// SAFETY: components are `Sync`, and only methods that take `&mut self` write them.
unsafe impl<C: Component> Sync for Segments<C> {}

pub(super) type Buffer = dyn AsMut<[u8]> + Send + Sync;

enum Backing {
    Own(#[allow(dead_code, reason = "it is only dropped")] Block),
    /// A leaked box, since moving one would claim that nothing else points into it.
    Lent(NonNull<Buffer>),
}

impl Drop for Backing {
    fn drop(&mut self) {
        if let Self::Lent(buffer) = self {
            // SAFETY: the pointer came from a box, and the lanes are not used again.
            drop(unsafe { Box::from_raw(buffer.as_ptr()) });
        }
    }
}

/// The layout of `rows` rows, and the offset of each lane in it.
fn lay_out<C: Component>(rows: usize) -> Option<(alloc::Layout, Vec<usize>)> {
    let mut whole = Some(alloc::Layout::new::<()>());
    let mut offsets = Vec::new();
    C::Layout::each_lane(&mut |LaneLayout { layout, .. }| {
        let size = layout.size().checked_mul(rows);
        let lane = size.and_then(|size| {
            alloc::Layout::from_size_align(size, layout.align().max(CACHE_LINE)).ok()
        });
        let extended = whole.zip(lane).and_then(|(whole, lane)| whole.extend(lane).ok());
        offsets.extend(extended.map(|(_, offset)| offset));
        whole = extended.map(|(whole, _)| whole);
    });
    Some((whole?.pad_to_align(), offsets))
}

fn point<C: Component>(start: *mut u8, offsets: &[usize]) -> Pointers<C> {
    let mut lanes = C::Layout::NULL;
    lanes
        .as_mut()
        .iter_mut()
        .zip(offsets)
        .for_each(|(lane, offset)| *lane = start.wrapping_add(*offset));
    lanes
}

/// Whether every lane of `C` holds numbers, booleans or optional entities, for which zero is valid.
pub(super) fn is_numeric<C: Component>() -> bool {
    macro_rules! ids {
        ($($ty:ty),*) => { [$(TypeId::of::<$ty>()),*] };
    }
    let numbers = ids!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);
    let mut numeric = true;
    C::Layout::each_lane(&mut |lane| {
        numeric &=
            numbers.iter().chain(&ids!(bool, Option<Entity>)).any(|id| Some(*id) == lane.type_id);
    });
    numeric
}

impl<C: Component> Segments<C> {
    pub(super) fn growing() -> Self {
        Self {
            segments: vec![Segment::empty()],
            fixed: None,
            rows: HashMap::new(),
            vacant: Vec::new(),
        }
    }

    /// How many bytes a buffer needs, wherever it starts.
    pub(super) fn buffer_size(worlds: usize, rows: usize) -> Option<usize> {
        let (layout, _) = lay_out::<C>(rows)?;
        layout.size().checked_mul(worlds)?.checked_add(layout.align() - 1)
    }

    /// Zeroed segments that never move. `None` if `C` is not numeric, or the memory is too small.
    pub(super) fn fixed(worlds: usize, rows: usize, buffer: Option<Box<Buffer>>) -> Option<Self> {
        let (layout, offsets) = lay_out::<C>(rows).filter(|_| is_numeric::<C>())?;
        let needed = Self::buffer_size(worlds, rows)?;
        let (backing, start) = match buffer {
            Some(buffer) => {
                let buffer = NonNull::from(Box::leak(buffer));
                let backing = Backing::Lent(buffer);
                // SAFETY: nothing else touches the buffer until the backing drops it.
                let bytes = unsafe { &mut *buffer.as_ptr() }.as_mut();
                (backing, bytes.get_mut(..needed)?.as_mut_ptr())
            }
            None => {
                let block = Block::try_new(alloc::Layout::array::<u8>(needed).ok()?, Fit::Exact)?;
                let start = block.start();
                (Backing::Own(block), start)
            }
        };
        // SAFETY: `needed` bytes from `start` are ours.
        unsafe { start.write_bytes(0, needed) };
        let start = start.wrapping_add(start.addr().wrapping_neg() % layout.align());
        let segments = (0..worlds).map(|world| Segment {
            lanes: point::<C>(start.wrapping_add(world * layout.size()), &offsets),
            owners: vec![None; rows],
            block: Block::empty(1),
            values: PhantomData,
        });
        Some(Self {
            segments: segments.collect(),
            fixed: Some(backing),
            rows: Default::default(),
            vacant: Default::default(),
        })
    }

    /// The segment and the row that an entity of this `origin` has, or would get.
    pub(super) fn locate(&self, entity: Entity, origin: (usize, usize)) -> (usize, usize) {
        let row = || self.rows.get(&entity.index()).or(self.vacant.last()).copied();
        if self.fixed.is_some() { origin } else { (0, row().unwrap_or(self.rows.len())) }
    }

    /// The worlds and the rows for each, if these are fixed.
    pub(super) fn capacity(&self) -> Option<(usize, usize)> {
        let rows = self.segments.first().map_or(0, |segment| segment.owners.len());
        self.fixed.as_ref().map(|_| (self.segments.len(), rows))
    }

    pub(super) fn owners(&self, world: usize) -> &[Option<Entity>] {
        self.segments.get(world).map_or(&[], |segment| &segment.owners)
    }

    fn lanes_of(&self, entity: Entity, (world, row): (usize, usize)) -> Option<Pointers<C>> {
        (self.owners(world).get(row) == Some(&Some(entity))).then(|| self.segments[world].lanes)
    }

    pub(super) fn get(
        &self,
        entity: Entity,
        at: (usize, usize),
    ) -> Option<<C::Layout as Layout<C>>::Ref<'_>> {
        // SAFETY: a row with an owner holds a value, and the store is borrowed.
        self.lanes_of(entity, at).map(|lanes| unsafe { C::Layout::get(&lanes, at.1) })
    }

    pub(super) fn get_mut(
        &mut self,
        entity: Entity,
        at: (usize, usize),
    ) -> Option<<C::Layout as Layout<C>>::Mut<'_>> {
        // SAFETY: a row with an owner holds a value, and the store is borrowed mutably.
        self.lanes_of(entity, at).map(|lanes| unsafe { C::Layout::get_mut(&lanes, at.1) })
    }

    pub(super) fn join_mut<'w, Q: Term, F: Filter>(
        &mut self,
        query: Query<'w, Q, F>,
        index: &EntityIndex,
    ) -> impl Iterator<Item = (Q::Item<'w>, <C::Layout as Layout<C>>::Mut<'_>)> {
        let this = &*self;
        let place = move |entity| {
            let at = this.locate(entity, index.origin(entity));
            Some((this.lanes_of(entity, at)?, at.1))
        };
        query.into_items_where(&|entity| place(entity).is_some()).filter_map(
            move |(entity, item)| {
                let (lanes, row) = place(entity)?;
                // SAFETY: a row with an owner holds a value, the query yields each owner once, and the
                // store is borrowed mutably.
                Some((item, unsafe { C::Layout::get_mut(&lanes, row) }))
            },
        )
    }

    pub(super) fn remove(
        &mut self,
        entity: Entity,
        at @ (world, row): (usize, usize),
    ) -> Option<C> {
        let lanes = self.lanes_of(entity, at)?;
        self.segments[world].owners[row] = None;
        self.vacant.extend(self.rows.remove(&entity.index()));
        // SAFETY: the row held a value, and no longer claims to. Zero is valid in a fixed store.
        unsafe {
            let value = C::Layout::read(lanes, row);
            let mut lanes = lanes.as_ref().iter().filter(|_| self.fixed.is_some());
            C::Layout::each_lane(&mut |LaneLayout { layout, .. }| {
                if let Some(lane) = lanes.next() {
                    lane.add(row * layout.size()).write_bytes(0, layout.size());
                }
            });
            Some(value)
        }
    }

    /// Gives the row to `entity`, and returns the value of any owner that it had. `Err` if the row
    /// is past a fixed capacity.
    pub(super) fn insert(
        &mut self,
        entity: Entity,
        at @ (world, row): (usize, usize),
        value: C,
    ) -> Result<Option<C>, C> {
        if row >= self.owners(world).len() {
            if self.fixed.is_some() {
                return Err(value);
            }
            self.segments[world].grow((row + 1).next_power_of_two());
        }
        let old = self.owners(world)[row].and_then(|owner| self.remove(owner, at));
        if self.fixed.is_none() {
            self.vacant.pop_if(|vacant| *vacant == row);
            self.rows.insert(entity.index(), row);
        }
        let segment = &mut self.segments[world];
        // SAFETY: the row is within the lanes, and holds nothing that needs dropping.
        unsafe { C::Layout::write(segment.lanes, row, value) };
        segment.owners[row] = Some(entity);
        Ok(old)
    }

    /// Every row of one world, if the store is fixed and has that world.
    ///
    /// # Safety
    /// If `B` writes, the store is borrowed mutably for `'a`; otherwise it is borrowed.
    unsafe fn slices_as<'a, B: Borrow>(
        &self,
        world: usize,
    ) -> Option<<C::Layout as Layout<C>>::Slices<'a, B>> {
        let segment = self.segments.get(world).filter(|_| self.fixed.is_some())?;
        // SAFETY: every row of a fixed store holds a value, and no other borrow clashes with `B`.
        Some(unsafe { C::Layout::slices::<B>(segment.lanes, 0, segment.owners.len()) })
    }

    pub(super) fn slices(&self, world: usize) -> Option<crate::query::Columns<'_, C>> {
        // SAFETY: the store is borrowed.
        unsafe { self.slices_as(world) }
    }

    pub(super) fn slices_mut(&mut self, world: usize) -> Option<crate::query::ColumnsMut<'_, C>> {
        // SAFETY: the store is borrowed mutably.
        unsafe { self.slices_as(world) }
    }
}

impl<C: Component> Segment<C> {
    fn empty() -> Self {
        Self {
            lanes: C::Layout::NULL,
            owners: Vec::new(),
            block: Block::empty(1),
            values: PhantomData,
        }
    }

    fn grow(&mut self, rows: usize) {
        let (layout, offsets) = lay_out::<C>(rows).expect("capacity overflow");
        let block = Block::new(layout, Fit::Roomy);
        let lanes = point::<C>(block.start(), &offsets);
        for row in (0..self.owners.len()).filter(|row| self.owners[*row].is_some()) {
            // SAFETY: the row holds a value, which moves to the same row of larger lanes.
            unsafe { C::Layout::write(lanes, row, C::Layout::read(self.lanes, row)) }
        }
        self.lanes = lanes;
        self.block = block;
        self.owners.resize(rows, None);
    }
}

impl<C: Component> Drop for Segments<C> {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        for Segment { lanes, owners, .. } in
            self.segments.iter().filter(|_| std::mem::needs_drop::<C>())
        {
            for row in (0..owners.len()).filter(|row| owners[*row].is_some()) {
                // SAFETY: the row holds a value, which is not used again.
                panic.catch(|| drop(unsafe { C::Layout::read(*lanes, row) }));
            }
        }
        panic.resume();
    }
}
