//! Selections: which slices a loop over a run-time query gets for each run of rows.

use super::claims::Claim;
use super::matches::Loan;
use super::{Column, EntityColumn, Optional, SoaColumns, Writing};
use crate::base::entity::Entity;
use crate::storage::component::{Borrow, Exclusive, Shared, Split};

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
pub trait Select<const MUT: bool>: SealedSelect {
    /// What is lent.
    type Slices<'a>;

    /// Lists the lanes that `take` borrows, in its order.
    #[doc(hidden)]
    fn each_claim(&self, visit: &mut impl FnMut(Claim));

    #[doc(hidden)]
    fn take<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a>;
}

/// Only this module implements it.
pub trait SealedSelect {}

/// A handle to lanes of one component.
pub trait LaneHandle {
    type Slices<'a, B: Borrow>;
    fn claim(&self) -> Claim;
    fn slices<'a, B: Borrow>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a, B>;
}

impl<T: 'static> LaneHandle for Column<T> {
    type Slices<'a, B: Borrow> = B::Slice<'a, T>;

    #[inline]
    fn claim(&self) -> Claim {
        Claim::reading(self.component, self.lane..self.lane + 1, self.writable)
    }

    #[inline]
    fn slices<'a, B: Borrow>(&self, loan: &mut Loan<'_, 'a>) -> B::Slice<'a, T> {
        loan.slice::<T, B>(*self)
    }
}

impl<C: Split> LaneHandle for SoaColumns<C> {
    type Slices<'a, B: Borrow> = C::Slices<'a, B>;

    #[inline]
    fn claim(&self) -> Claim {
        Claim::reading(self.component, 0..C::LANES, true)
    }

    #[inline]
    fn slices<'a, B: Borrow>(&self, loan: &mut Loan<'_, 'a>) -> C::Slices<'a, B> {
        loan.soa_slices::<C, B>(*self)
    }
}

macro_rules! reading {
    ($($handle:ident: $bound:tt),*) => {$(
        impl<T> SealedSelect for $handle<T> {}

        impl<T: $bound, const MUT: bool> Select<MUT> for $handle<T> {
            type Slices<'a> = <Self as LaneHandle>::Slices<'a, Shared>;

            #[inline]
            fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
                visit(self.claim());
            }

            #[inline]
            fn take<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
                self.slices::<Shared>(loan)
            }
        }
    )*};
}

reading!(Column: 'static, SoaColumns: Split);

impl<S> SealedSelect for Writing<S> {}

impl<S: LaneHandle> Select<true> for Writing<S> {
    type Slices<'a> = S::Slices<'a, Exclusive>;

    #[inline]
    fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
        visit(Claim { writes: true, ..self.0.claim() });
    }

    #[inline]
    fn take<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
        self.0.slices::<Exclusive>(loan)
    }
}

impl<S> SealedSelect for Optional<S> {}

impl<S: Select<MUT>, const MUT: bool> Select<MUT> for Optional<S> {
    type Slices<'a> = Option<S::Slices<'a>>;

    #[inline]
    fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
        self.0.each_claim(&mut |claim| visit(Claim { optional: true, ..claim }));
    }

    #[inline]
    fn take<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
        let mut present = true;
        let mut claims = 0;
        self.0.each_claim(&mut |claim| {
            present &= claim.optional || loan.has(claim.component);
            claims += 1;
        });
        if !present {
            loan.skip(claims);
        }
        present.then(|| self.0.take(loan))
    }
}

impl SealedSelect for EntityColumn {}

impl<const MUT: bool> Select<MUT> for EntityColumn {
    type Slices<'a> = &'a [Entity];

    fn each_claim(&self, _: &mut impl FnMut(Claim)) {}

    #[inline]
    fn take<'a>(&self, loan: &mut Loan<'_, 'a>) -> &'a [Entity] {
        loan.entities()
    }
}

impl<S, const N: usize> SealedSelect for [S; N] {}

impl<S: Select<MUT>, const N: usize, const MUT: bool> Select<MUT> for [S; N] {
    type Slices<'a> = [S::Slices<'a>; N];

    #[inline]
    fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
        self.iter().for_each(|one| one.each_claim(visit));
    }

    #[inline]
    fn take<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
        self.each_ref().map(|one| one.take(loan))
    }
}

impl<S> SealedSelect for &[S] {}

impl<S: Select<MUT>, const MUT: bool> Select<MUT> for &[S] {
    type Slices<'a> = Vec<S::Slices<'a>>;

    #[inline]
    fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
        self.iter().for_each(|one| one.each_claim(visit));
    }

    #[inline]
    fn take<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
        self.iter().map(|one| one.take(loan)).collect()
    }
}

macro_rules! tuples {
    () => {};
    ($($part:ident)+) => {
        impl<$($part),*> SealedSelect for ($($part,)*) {}

        #[allow(non_snake_case)]
        impl<$($part: Select<MUT>,)* const MUT: bool> Select<MUT> for ($($part,)*) {
            type Slices<'a> = ($($part::Slices<'a>,)*);

            #[inline]
            fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
                let ($($part,)*) = self;
                $($part.each_claim(visit);)*
            }

            #[inline(always)]
            fn take<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
                let ($($part,)*) = self;
                ($($part.take(loan),)*)
            }
        }

        tuples!(@shorter $($part)*);
    };
    (@shorter $first:ident $($rest:ident)*) => { tuples!($($rest)*); };
}

tuples!(A B C D E F G H I J K L);
