//! Components and checks that the tests of the core share.

#![allow(dead_code, reason = "each test program uses a part of this")]

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Hull(pub u32);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(soa)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[component(sparse)]
pub struct Burning(pub u32);

#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct Name(pub String);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Hostile;

pub fn at(x: f32) -> Position {
    Position { x, y: -x }
}

/// Counts the tokens that exist. A leak leaves it too high, and a second drop too low.
#[derive(Clone, Debug, Default)]
pub struct Census(Arc<AtomicIsize>);

impl Census {
    pub fn token(&self) -> Token {
        self.0.fetch_add(1, Relaxed);
        Token(self.clone())
    }

    pub fn alive(&self) -> isize {
        self.0.load(Relaxed)
    }
}

#[derive(Component, Debug)]
pub struct Token(Census);

impl Clone for Token {
    fn clone(&self) -> Self {
        self.0.token()
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Relaxed);
    }
}

/// The message of a call that must fail.
#[track_caller]
pub fn error_of<T>(result: Result<T, impl Display>) -> String {
    result.err().expect("the call should fail").to_string()
}

/// The message of a call that must panic.
#[track_caller]
pub fn panic_of<T>(call: impl FnOnce() -> T) -> String {
    let payload = catch_unwind(AssertUnwindSafe(call)).err().expect("the call should panic");
    let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
    text.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap_or_default()
}

pub fn names_of(world: &World, entity: Entity) -> Vec<&str> {
    world.components_of(entity).unwrap().iter().map(|info| info.name()).collect()
}

/// The table of exactly these components, sorted by name.
pub fn table_of<'w>(world: &'w World, names: &[&str]) -> Option<sheaf_ecs::TableInfo<'w>> {
    world.tables().find(|table| table.components().iter().map(|c| c.name()).eq(names.to_vec()))
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort();
    items
}
