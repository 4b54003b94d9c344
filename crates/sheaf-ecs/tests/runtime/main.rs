//! Components, values and queries that are only known at run time.

mod definitions;
mod fields;
mod limits;
mod model;
mod named_types;
mod names;
mod observers;
mod queries;
mod rows;
mod staged;
mod systems;
mod text;
mod values;

use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::{Definition, DynamicQuery};

#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
#[component(soa, tracked)]
struct Spot {
    x: f32,
    y: f32,
}

#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
struct Mass(f32);

/// Not `Data`.
#[derive(Component)]
struct Opaque;

fn heat() -> sheaf_ecs::schema::RecordBuilder {
    Schema::record("Heat").field::<f32>("kelvin").field::<u8>("level").range(0..=9)
}

/// `heat` in every way that it can be stored.
fn every_storage() -> [Definition; 4] {
    let tracked = || Definition::new(heat()).tracked();
    [tracked(), tracked().sparse(), tracked().whole(), tracked().whole().sparse()]
}

fn kelvin(kelvin: f32) -> Value {
    Value::record([("kelvin", kelvin.into())])
}

fn matches(world: &World, query: &DynamicQuery) -> Vec<Entity> {
    world.select(query).unwrap().entities().collect()
}
