//! Selections: which slices a loop over a run-time query gets for each run of rows.

use super::claims::Claim;
use super::matches::Loan;
use super::{Column, EntityColumn, FieldColumn, Optional, SoaColumns, Writing};
use crate::base::entity::Entity;
use crate::base::memory::{Strided, StridedMut};
use crate::base::schema::plain::Plain;
use crate::storage::component::{Exclusive, Shared, Split};

/// The slices that are wanted of each run of rows. `MUT` is whether the world is borrowed mutably.
/// The trait is sealed.
///
/// | Selection | Slices |
/// |---|---|
/// | [`Column<T>`] | `&[T]` |
/// | [`FieldColumn<T>`] | a [`Strided<T>`] |
/// | [`SoaColumns<C>`] | a struct with a slice per field |
/// | any one's `.write()` | the same, mutable |
/// | [`Optional(s)`](Optional) | an `Option` |
/// | [`EntityColumn`] | `&[Entity]` |
/// | a tuple, an array or a slice of selections | a tuple, an array or a `Vec` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be selected here",
    note = "select columns, or tuples of them; writing to one takes `select_mut`"
)]
pub trait Select<const MUT: bool> {
    /// What is lent.
    type Slices<'a>;

    // Other crates can name neither `Claim` nor `Loan`, so they cannot implement these methods.

    /// Lists the lanes that `fetch` borrows, in its order.
    #[doc(hidden)]
    fn each_claim(&self, visit: &mut impl FnMut(Claim));

    #[doc(hidden)]
    fn fetch<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a>;
}

/// Makes a handle select its `$shared` slices, and its [`Writing`] the `$exclusive` ones.
macro_rules! handle {
    ($handle:ident<T: $bound:tt>, $lend:path => $shared:ty, $lend_mut:path => $exclusive:ty) => {
        impl<T: $bound, const MUT: bool> Select<MUT> for $handle<T> {
            type Slices<'a> = $shared;

            #[inline]
            fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
                visit(self.claim(false));
            }

            #[inline(always)]
            fn fetch<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
                $lend(loan, *self)
            }
        }

        impl<T: $bound> Select<true> for Writing<$handle<T>> {
            type Slices<'a> = $exclusive;

            #[inline]
            fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
                visit(self.0.claim(true));
            }

            #[inline(always)]
            fn fetch<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
                $lend_mut(loan, self.0)
            }
        }
    };
}

handle!(Column<T: 'static>, Loan::slice::<T, Shared> => &'a [T], Loan::slice::<T, Exclusive> => &'a mut [T]);
handle!(FieldColumn<T: Plain>, Loan::strided => Strided<'a, T>, Loan::strided_mut => StridedMut<'a, T>);
handle!(
    SoaColumns<T: Split>,
    Loan::soa_slices::<T, Shared> => T::Slices<'a, Shared>,
    Loan::soa_slices::<T, Exclusive> => T::Slices<'a, Exclusive>
);

impl<S: Select<MUT>, const MUT: bool> Select<MUT> for Optional<S> {
    type Slices<'a> = Option<S::Slices<'a>>;

    #[inline]
    fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
        self.0.each_claim(&mut |claim| visit(Claim { optional: true, ..claim }));
    }

    #[inline]
    fn fetch<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
        let mut present = true;
        let mut claims = 0;
        self.0.each_claim(&mut |claim| {
            present &= claim.optional || loan.has(claim.component);
            claims += 1;
        });
        if !present {
            loan.skip(claims);
        }
        present.then(|| self.0.fetch(loan))
    }
}

impl<const MUT: bool> Select<MUT> for EntityColumn {
    type Slices<'a> = &'a [Entity];

    fn each_claim(&self, _: &mut impl FnMut(Claim)) {}

    #[inline]
    fn fetch<'a>(&self, loan: &mut Loan<'_, 'a>) -> &'a [Entity] {
        loan.entities()
    }
}

impl<S: Select<MUT>, const N: usize, const MUT: bool> Select<MUT> for [S; N] {
    type Slices<'a> = [S::Slices<'a>; N];

    #[inline]
    fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
        self.iter().for_each(|one| one.each_claim(visit));
    }

    #[inline]
    fn fetch<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
        self.each_ref().map(|one| one.fetch(loan))
    }
}

impl<S: Select<MUT>, const MUT: bool> Select<MUT> for &[S] {
    type Slices<'a> = Vec<S::Slices<'a>>;

    #[inline]
    fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
        self.iter().for_each(|one| one.each_claim(visit));
    }

    #[inline]
    fn fetch<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
        self.iter().map(|one| one.fetch(loan)).collect()
    }
}

macro_rules! tuple_select {
    ($($S:ident $n:tt),*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($S: Select<MUT>,)* const MUT: bool> Select<MUT> for ($($S,)*) {
            type Slices<'a> = ($($S::Slices<'a>,)*);

            #[inline]
            fn each_claim(&self, visit: &mut impl FnMut(Claim)) {
                $(self.$n.each_claim(visit);)*
            }

            #[inline(always)]
            fn fetch<'a>(&self, loan: &mut Loan<'_, 'a>) -> Self::Slices<'a> {
                ($(self.$n.fetch(loan),)*)
            }
        }
    };
}

for_tuples!(tuple_select);
