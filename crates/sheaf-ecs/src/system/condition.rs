//! Ready-made run conditions.

use std::marker::PhantomData;

use super::{Res, System};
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

/// Whether the state `S` is on top of the stack. Unlike `&World`, this lets other systems run meanwhile.
pub(super) struct IsOnTop<S>(pub(super) bool, pub(super) PhantomData<S>);

struct ResourceExists<R>(PhantomData<R>);

impl<R: Resource> System for ResourceExists<R> {
    type Params<'w> = Option<Res<'w, R>>;
    type Output = bool;

    fn run(&mut self, resource: Self::Params<'_>) -> bool {
        resource.is_some()
    }
}
