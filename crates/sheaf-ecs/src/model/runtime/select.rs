//! Turning column handles into slices over a run of rows.

use std::ops::Range;

use super::column::{Column, EntityColumn, Optional, SoaColumns, Writing};
use super::runs::Run;
use crate::base::entity::Entity;
use crate::base::memory::Now;
use crate::storage::component::{Borrow, ComponentId, Exclusive, Shared, Split};
use crate::storage::{Place, Storage, Ticks};

/// The slices that are wanted of each run of rows. `MUT` is whether the world is borrowed mutably.
///
/// | Selection | Slices |
/// |---|---|
/// | [`Column<T>`] | `&[T]` |
/// | [`SoaColumns<C>`] | a struct with a slice per field |
/// | either one's `.write()` | the same, mutable |
/// | [`Optional(s)`](Optional) | an `Option` |
/// | [`EntityColumn`] | `&[Entity]` |
/// | a tuple, an array or a slice of selections | a tuple, an array or a `Vec` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be selected here",
    note = "select columns, or tuples of them; writing to one takes `select_mut`"
)]
pub trait Select<const MUT: bool>: Sealed {
    /// What is lent.
    type Slices<'a>;

    /// Lists every lane that `fetch` lends.
    #[doc(hidden)]
    fn each_claim(&self, visit: &mut impl FnMut(Claim));

    /// # Safety
    /// The claims are of components that the run's query lends, and in the run's rows they are
    /// the caller's to make for `'a`.
    #[doc(hidden)]
    unsafe fn fetch<'a>(&self, at: Site<'_, 'a>) -> Self::Slices<'a>;
}

/// Only this module implements it.
pub trait Sealed {}

/// Some lanes of one component, to be borrowed.
#[derive(Clone)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Claim {
    pub(super) component: ComponentId,
    pub(super) lanes: Range<usize>,
    pub(super) writes: bool,
    pub(super) writable: bool,
    pub(super) optional: bool,
}

impl Claim {
    fn reading(component: ComponentId, lanes: Range<usize>, writable: bool) -> Self {
        Self { component, lanes, writes: false, writable, optional: false }
    }

    pub(super) fn clashes(&self, other: &Self) -> bool {
        let overlap = self.lanes.start < other.lanes.end && other.lanes.start < self.lanes.end;
        self.component == other.component && overlap && (self.writes || other.writes)
    }
}

/// A run, with the storage that it is in.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Site<'r, 'w> {
    pub(super) storage: &'w Storage,
    pub(super) run: &'r Run<'w>,
    pub(super) now: Now,
}

impl Site<'_, '_> {
    /// Where the run's values of `component` start. If `B` writes, they are marked as written.
    ///
    /// # Safety
    /// As for [`Select::fetch`], with a claim on `component`, which has data.
    #[inline]
    unsafe fn open<B: Borrow>(self, component: ComponentId) -> Place {
        let place = self.run.place(self.storage, component.index());
        let place = place.expect("the rows have every component that is not optional");
        if B::WRITES {
            let info = self.storage.components.info(component.index());
            let rows = place.row..place.row + self.run.rows.len();
            // SAFETY: the rows are the column's and there is at least one. Its first lane has
            // marks, and the ticks of a row are written only by the one holder of its run.
            unsafe {
                (*place.lane).set_marks(rows.clone(), self.now.stamp);
                if info.tracked {
                    let ticks = Ticks(place.lane.add(info.lanes.len()));
                    std::slice::from_raw_parts_mut(ticks.changed().add(rows.start), rows.len())
                        .fill(self.now.tick);
                    ticks.set_highest(rows, self.now.tick);
                }
            }
        }
        place
    }
}

/// A handle to lanes of one component.
pub trait Lanes {
    type Slices<'a, B: Borrow>;

    fn claim(&self) -> Claim;

    /// # Safety
    /// As for [`Select::fetch`].
    unsafe fn slices<'a, B: Borrow>(&self, at: Site<'_, 'a>) -> Self::Slices<'a, B>;
}

impl<T: 'static> Lanes for Column<T> {
    type Slices<'a, B: Borrow> = B::Slice<'a, T>;

    #[inline]
    fn claim(&self) -> Claim {
        Claim::reading(self.component, self.lane..self.lane + 1, self.writable)
    }

    #[inline]
    unsafe fn slices<'a, B: Borrow>(&self, at: Site<'_, 'a>) -> B::Slice<'a, T> {
        // SAFETY: the caller's promise, and this lane of the component holds `T`s.
        unsafe {
            let Place { lane, row } = at.open::<B>(self.component);
            B::slice((*lane.add(self.lane)).start.cast::<T>().add(row), at.run.rows.len())
        }
    }
}

impl<C: Split> Lanes for SoaColumns<C> {
    type Slices<'a, B: Borrow> = C::Slices<'a, B>;

    #[inline]
    fn claim(&self) -> Claim {
        Claim::reading(self.component, 0..C::LANES, true)
    }

    #[inline]
    unsafe fn slices<'a, B: Borrow>(&self, at: Site<'_, 'a>) -> C::Slices<'a, B> {
        let mut starts = C::NULL;
        // SAFETY: the caller's promise, and the component's lanes are those of `C`. If it has no
        // size it may have no column, and its slices cover no memory.
        unsafe {
            if size_of::<C>() == 0 {
                let mut next = starts.as_mut().iter_mut();
                C::each_lane(0, &mut |lane| {
                    *next.next().expect("one pointer per lane") =
                        lane.layout.dangling_ptr().as_ptr();
                });
                return C::slices::<B>(starts.as_ref(), 0, at.run.rows.len());
            }
            let Place { lane, row } = at.open::<B>(self.component);
            for (part, start) in starts.as_mut().iter_mut().enumerate() {
                *start = (*lane.add(part)).start;
            }
            C::slices::<B>(starts.as_ref(), row, at.run.rows.len())
        }
    }
}

macro_rules! reading {
    ($($handle:ident: $bound:tt),*) => {$(
        impl<T> Sealed for $handle<T> {}

        impl<T: $bound, const MUT: bool> Select<MUT> for $handle<T> {
            type Slices<'a> = <Self as Lanes>::Slices<'a, Shared>;

            #[inline]
            fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
                visit(self.claim());
            }

            #[inline]
            unsafe fn fetch<'a>(&self, at: Site<'_, 'a>) -> Self::Slices<'a> {
                // SAFETY: the caller's promise.
                unsafe { self.slices::<Shared>(at) }
            }
        }
    )*};
}

reading!(Column: 'static, SoaColumns: Split);

impl<S> Sealed for Writing<S> {}

impl<S: Lanes> Select<true> for Writing<S> {
    type Slices<'a> = S::Slices<'a, Exclusive>;

    #[inline]
    fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
        visit(Claim { writes: true, ..self.0.claim() });
    }

    #[inline]
    unsafe fn fetch<'a>(&self, at: Site<'_, 'a>) -> Self::Slices<'a> {
        // SAFETY: the caller's promise.
        unsafe { self.0.slices::<Exclusive>(at) }
    }
}

impl<S> Sealed for Optional<S> {}

impl<S: Select<MUT>, const MUT: bool> Select<MUT> for Optional<S> {
    type Slices<'a> = Option<S::Slices<'a>>;

    #[inline]
    fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
        self.0.each_claim(&mut |claim| visit(Claim { optional: true, ..claim }));
    }

    #[inline]
    unsafe fn fetch<'a>(&self, at: Site<'_, 'a>) -> Self::Slices<'a> {
        let mut present = true;
        self.0.each_claim(&mut |claim| {
            present &=
                claim.optional || at.run.place(at.storage, claim.component.index()).is_some();
        });
        // SAFETY: the caller's promise.
        present.then(|| unsafe { self.0.fetch(at) })
    }
}

impl Sealed for EntityColumn {}

impl<const MUT: bool> Select<MUT> for EntityColumn {
    type Slices<'a> = &'a [Entity];

    fn each_claim(&self, _: &mut impl FnMut(Claim)) {}

    #[inline]
    unsafe fn fetch<'a>(&self, at: Site<'_, 'a>) -> &'a [Entity] {
        at.run.entities()
    }
}

impl<S, const N: usize> Sealed for [S; N] {}

impl<S: Select<MUT>, const N: usize, const MUT: bool> Select<MUT> for [S; N] {
    type Slices<'a> = [S::Slices<'a>; N];

    #[inline]
    fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
        self.iter().for_each(|one| one.each_claim(visit));
    }

    #[inline]
    unsafe fn fetch<'a>(&self, at: Site<'_, 'a>) -> Self::Slices<'a> {
        // SAFETY: the caller's promise.
        self.each_ref().map(|one| unsafe { one.fetch(at) })
    }
}

impl<S> Sealed for &[S] {}

impl<S: Select<MUT>, const MUT: bool> Select<MUT> for &[S] {
    type Slices<'a> = Vec<S::Slices<'a>>;

    #[inline]
    fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
        self.iter().for_each(|one| one.each_claim(visit));
    }

    #[inline]
    unsafe fn fetch<'a>(&self, at: Site<'_, 'a>) -> Self::Slices<'a> {
        // SAFETY: the caller's promise.
        self.iter().map(|one| unsafe { one.fetch(at) }).collect()
    }
}

macro_rules! tuples {
    () => {};
    ($($part:ident)+) => {
        impl<$($part),*> Sealed for ($($part,)*) {}

        #[allow(non_snake_case)]
        impl<$($part: Select<MUT>,)* const MUT: bool> Select<MUT> for ($($part,)*) {
            type Slices<'a> = ($($part::Slices<'a>,)*);

            #[inline]
            fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
                let ($($part,)*) = self;
                $($part.each_claim(visit);)*
            }

            #[inline(always)]
            unsafe fn fetch<'a>(&self, at: Site<'_, 'a>) -> Self::Slices<'a> {
                let ($($part,)*) = self;
                // SAFETY: the caller's promise.
                unsafe { ($($part.fetch(at),)*) }
            }
        }

        tuples!(@shorter $($part)*);
    };
    (@shorter $first:ident $($rest:ident)*) => { tuples!($($rest)*); };
}

tuples!(A B C D E F G H I J K L);
