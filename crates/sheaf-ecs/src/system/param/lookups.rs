//! The parameters that look entities up: relations, keys and value indexes.

use super::{Context, Setup, SystemParam};
use crate::base::error::Result;
use crate::model::index::{IndexKey, Keys, ValueIndex};
use crate::model::relation::{Relation, Relations};
use crate::query::Term;
use crate::storage::component::Component;
use crate::system::access::{Access, Target};

// SAFETY: links and their payloads change only through `&mut World`.
unsafe impl<R: Relation> SystemParam for Relations<'_, R> {
    type Item<'w> = Relations<'w, R>;
    type State = ();

    fn declare(access: &mut Access) {
        access.read(Target::Structure);
    }

    fn prepare(_: &mut Setup) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), context: Context<'w>) -> Result<Self::Item<'w>> {
        // SAFETY: the view reads only the world's structure.
        Ok(unsafe { context.world() }.relations())
    }
}

// SAFETY: keys change only through `&mut World`.
unsafe impl SystemParam for Keys<'_> {
    type Item<'w> = Keys<'w>;
    type State = ();

    fn declare(access: &mut Access) {
        access.read(Target::Structure);
    }

    fn prepare(_: &mut Setup) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), context: Context<'w>) -> Result<Keys<'w>> {
        // SAFETY: the view reads only the world's structure.
        Ok(unsafe { context.world() }.keys())
    }
}

// SAFETY: it declares that it reads `C` in every row.
unsafe impl<C: Component, K: IndexKey> SystemParam for ValueIndex<'_, C, K> {
    type Item<'w> = ValueIndex<'w, C, K>;
    type State = ();

    fn declare(access: &mut Access) {
        access.query(<&C>::SHAPE);
    }

    fn prepare(_: &mut Setup) {}

    unsafe fn fetch<'w>(_: &'w mut (), context: Context<'w>) -> Result<Self::Item<'w>> {
        // SAFETY: nobody writes `C` meanwhile, and a refresh reads no other component.
        unsafe { context.world() }.value_index()
    }
}
