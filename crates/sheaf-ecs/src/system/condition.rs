//! Ready-made run conditions.

use std::marker::PhantomData;

use super::{Access, Context, Res, Setup, System, SystemParam};
use crate::base::error::Result;
use crate::storage::component::Tag;
use crate::storage::resource::Resource;

/// A run condition that holds while the state `S` is on top of the stack.
pub fn in_state<S: Tag>() -> impl System<Output = bool> + Send {
    InState::<S>(PhantomData)
}

/// A run condition that holds while the world has an `R`.
pub fn resource_exists<R: Resource>() -> impl System<Output = bool> + Send {
    ResourceExists::<R>(PhantomData)
}

struct InState<S>(PhantomData<S>);

impl<S: Tag> System for InState<S> {
    type Params<'w> = IsOnTop<S>;
    type Output = bool;

    fn run(&mut self, on_top: IsOnTop<S>) -> bool {
        on_top.0
    }
}

/// Unlike `&World`, it lets other systems run meanwhile.
struct IsOnTop<S>(bool, PhantomData<S>);

#[allow(unsafe_code)]
// SAFETY: the stack changes only through `&mut World`.
unsafe impl<S: Tag> SystemParam for IsOnTop<S> {
    type Item<'w> = Self;
    type State = ();

    fn declare(_: &mut Access) {}

    fn prepare(_: &mut Setup) {}

    unsafe fn fetch<'w>(_: &'w mut (), context: Context<'w>) -> Result<Self> {
        // SAFETY: it reads only the stack.
        Ok(Self(unsafe { context.world() }.in_state::<S>(), PhantomData))
    }
}

struct ResourceExists<R>(PhantomData<R>);

impl<R: Resource> System for ResourceExists<R> {
    type Params<'w> = Option<Res<'w, R>>;
    type Output = bool;

    fn run(&mut self, resource: Self::Params<'_>) -> bool {
        resource.is_some()
    }
}
