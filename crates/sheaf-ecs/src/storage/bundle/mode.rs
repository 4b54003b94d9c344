//! The ways of viewing a component. A bundle's view applies one of them to every field.

use super::{At, Column, Cursor};
use crate::storage::component::sealed::Sealed;
use crate::storage::component::{Component, Exclusive, Layout, Shared, Tracking};

/// What stands for each component in a view.
pub trait Mode: Sealed + 'static {
    /// The view of one component.
    type Of<'w, C: Component>;
}

/// A mode whose views come straight from a column.
pub trait Fetch: Mode {
    /// # Safety
    /// The cursor matches the rows, and the caller may access them in this mode for `'w`. For a
    /// mode that writes, it has stamped them.
    unsafe fn fetch<'w, C: Component>(column: &Column<C>, at: &At) -> Self::Of<'w, C>;
}

/// A mode whose views, which may be guards, can lend plain references.
pub trait Lend: Mode {
    /// The mode of those references.
    type Lent: Mode;
    /// Borrows from one component's view.
    fn lend<'a, C: Component>(view: &'a mut Self::Of<'_, C>) -> <Self::Lent as Mode>::Of<'a, C>;
}

macro_rules! modes {
    ($($(#[$doc:meta])* $mode:ident<$w:lifetime, $C:ident> = $of:ty;)*) => {$(
        $(#[$doc])*
        #[allow(missing_debug_implementations, reason = "no part of the API")]
        pub enum $mode {}
        impl Sealed for $mode {}
        impl Mode for $mode {
            type Of<$w, $C: Component> = $of;
        }
    )*};
}

modes! {
    /// `&C`, or a guard for `soa`.
    Read<'w, C> = <C::Layout as Layout<C>>::Ref<'w>;
    /// `&mut C`, or a guard for `soa`.
    Write<'w, C> = <C::Layout as Layout<C>>::Mut<'w>;
    /// `&C`, whatever the storage kind.
    LentRead<'w, C> = &'w C;
    /// `&mut C`, whatever the storage kind.
    LentWrite<'w, C> = &'w mut C;
    /// `&[C]`, or a slice per field for `soa`.
    Slices<'w, C> = <C::Layout as Layout<C>>::Slices<'w, Shared>;
    /// `&mut [C]`, or a slice per field for `soa`.
    SlicesMut<'w, C> = <C::Layout as Layout<C>>::Slices<'w, Exclusive>;
}

impl Fetch for Read {
    #[inline(always)]
    unsafe fn fetch<'w, C: Component>(column: &Column<C>, at: &At) -> Self::Of<'w, C> {
        // SAFETY: the column matches the row, which nothing writes during `'w`.
        unsafe { C::Layout::get(&column.pointers, column.lane_row(at.entity, at.row)) }
    }
}

impl Fetch for Write {
    #[inline(always)]
    unsafe fn fetch<'w, C: Component>(column: &Column<C>, at: &At) -> Self::Of<'w, C> {
        // SAFETY: the row, with its ticks, is the caller's alone.
        unsafe {
            let row = column.lane_row_mut(at);
            if C::Tracking::ON {
                column.changed_tick(row).write(at.now.tick);
                if Column::<C>::SPARSE {
                    column.ticks().set_highest(row..row + 1, at.now.tick);
                }
            }
            C::Layout::get_mut(&column.pointers, row)
        }
    }
}

impl Fetch for Slices {
    #[inline(always)]
    unsafe fn fetch<'w, C: Component>(column: &Column<C>, at: &At) -> Self::Of<'w, C> {
        precondition!(column.reaches(at.row + at.len), "the rows are within the column");
        // SAFETY: the rows are in the column's table, and nothing writes them during `'w`.
        unsafe { C::Layout::slices::<Shared>(column.pointers, at.row, at.len) }
    }
}

impl Fetch for SlicesMut {
    #[inline(always)]
    unsafe fn fetch<'w, C: Component>(column: &Column<C>, at: &At) -> Self::Of<'w, C> {
        precondition!(column.reaches(at.row + at.len), "the rows are within the column");
        // SAFETY: the rows, with their ticks, are the caller's alone.
        unsafe {
            if C::Tracking::ON && Column::<C>::IN_TABLES {
                std::slice::from_raw_parts_mut(column.changed_tick(at.row), at.len)
                    .fill(at.now.tick);
            }
            C::Layout::slices::<Exclusive>(column.pointers, at.row, at.len)
        }
    }
}

impl Lend for Read {
    type Lent = LentRead;

    #[inline(always)]
    fn lend<'a, C: Component>(view: &'a mut Self::Of<'_, C>) -> &'a C {
        C::Layout::lend(view)
    }
}

impl Lend for Write {
    type Lent = LentWrite;

    #[inline(always)]
    fn lend<'a, C: Component>(view: &'a mut Self::Of<'_, C>) -> &'a mut C {
        C::Layout::lend_mut(view)
    }
}
