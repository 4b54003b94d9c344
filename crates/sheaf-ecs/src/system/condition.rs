//! Ready-made run conditions.

use std::marker::PhantomData;

use super::{Res, System};
use crate::storage::component::Tag;
use crate::storage::resource::Resource;
use crate::world::World;

/// A run condition that holds while the state `S` runs. See [`World::in_state`](crate::World::in_state).
pub fn in_state<S: Tag>() -> impl System<Output = bool> + Send {
    InState::<S>(PhantomData)
}

/// A run condition that holds while the state `S` is anywhere on the stack, covered or not.
pub fn has_state<S: Tag>() -> impl System<Output = bool> + Send {
    HasState::<S>(PhantomData)
}

/// A run condition that holds while the world has an `R`.
pub fn resource_exists<R: Resource>() -> impl System<Output = bool> + Send {
    ResourceExists::<R>(PhantomData)
}

struct InState<S>(PhantomData<S>);

impl<S: Tag> System for InState<S> {
    type Params<'w> = Standing<S>;
    type Output = bool;

    fn run(&mut self, state: Standing<S>) -> bool {
        state.is_running
    }
}

struct HasState<S>(PhantomData<S>);

impl<S: Tag> System for HasState<S> {
    type Params<'w> = Standing<S>;
    type Output = bool;

    fn run(&mut self, state: Standing<S>) -> bool {
        state.is_on_stack
    }
}

/// Where the state `S` stands. Unlike `&World`, this lets other systems run meanwhile.
pub(super) struct Standing<S> {
    is_running: bool,
    is_on_stack: bool,
    state: PhantomData<S>,
}

impl<S: Tag> Standing<S> {
    pub(super) fn of(world: &World) -> Self {
        Self {
            is_running: world.in_state::<S>(),
            is_on_stack: world.has_state::<S>(),
            state: PhantomData,
        }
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
