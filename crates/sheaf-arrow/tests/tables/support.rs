//! Types and helpers that the tests share.

use std::collections::BTreeMap;

use sheaf_arrow::arrow_array::cast::AsArray;
use sheaf_arrow::arrow_array::{ArrayRef, ArrowPrimitiveType};
use sheaf_arrow::{Error, Export, Format, Import, ReadOptions, RecordBatch, Result};
use sheaf_ecs::prelude::*;

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Data, Clone, Debug, PartialEq)]
pub struct Hull {
    #[data(range = 0..=5000, alias = "armor")]
    pub armour: u32,
    #[data(default = 1.5)]
    pub mass: f64,
}

#[derive(Component, Data, Clone, Debug, PartialEq)]
pub struct Name(pub String);

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
pub struct Follows(pub Entity);

#[derive(Component, Data, Clone, Copy)]
pub struct Moored;

#[derive(Component, Data, Clone, Debug, PartialEq)]
pub enum Order {
    Idle,
    Sail { knots: f32, to: Option<Entity> },
    Wait(Option<u8>),
}

#[derive(Relation, Data, Clone, Debug, PartialEq)]
pub struct Escorts {
    pub distance: f32,
}

#[derive(Relation, Data, Clone)]
#[relation(symmetric)]
pub struct Allied(pub u8);

#[derive(Relation, Data, Clone)]
#[relation(one_to_one)]
pub struct Possesses;

pub fn new_world() -> World {
    let mut world = World::new();
    world.register_all().unwrap();
    world
}

pub fn batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> Import {
    Import::from_batches([RecordBatch::try_from_iter(columns).unwrap()]).unwrap()
}

pub fn text(world: &World, table: impl AsRef<[u8]>) -> Result<Import> {
    Import::from_bytes(table.as_ref(), world, &ReadOptions::new())
}

pub fn spawn(world: &mut World, table: impl AsRef<[u8]>) -> Result<Vec<Entity>> {
    text(world, table)?.spawn(world)
}

pub fn update(world: &mut World, table: impl AsRef<[u8]>) -> Result<Vec<Entity>> {
    text(world, table)?.update(world)
}

pub fn written(world: &World, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    Export::world().write(world, &mut bytes, format).unwrap();
    bytes
}

pub fn names(batch: &RecordBatch) -> Vec<&str> {
    batch.schema_ref().fields().iter().map(|field| field.name().as_str()).collect()
}

pub fn numbers<T: ArrowPrimitiveType>(batch: &RecordBatch, name: &str) -> Vec<Option<T::Native>> {
    batch[name].as_primitive::<T>().iter().collect()
}

/// Checks that `work` fails at this row and column, for this cause, and leaves the world as it was.
#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(
    world: &mut World,
    work: impl FnOnce(&mut World) -> Result<T>,
    (row, column, cause): (u64, &str, &str),
) {
    let before = world.checksum().unwrap();
    let Error::Table(error) = work(world).unwrap_err() else { panic!("not the table's error") };
    let place = (error.row().unwrap_or(0), error.column().unwrap_or(""));
    assert_eq!(place, (row, column), "{error}");
    assert!(error.to_string().contains(cause), "{error}");
    assert_eq!(world.checksum().unwrap(), before, "{error}");
}

/// All that the world says of the entities, with each of them replaced by its position in the list.
pub fn describe(world: &World, entities: &[Entity]) -> Vec<BTreeMap<String, String>> {
    let position = |entity| match entities.iter().position(|one| *one == entity) {
        Some(position) => Entity::from_bits(1 << 32 | position as u64).unwrap(),
        None if world.contains(entity) => panic!("{entity} is alive, and not in the list"),
        None => Entity::DANGLING,
    };
    let shown = |mut value: Value| {
        value.map_entities(position).unwrap();
        format!("{value:?}")
    };
    let facts = |entity: &Entity| {
        let mut facts = BTreeMap::from([("key".to_owned(), format!("{:?}", world.key(entity)))]);
        for info in world.components_of(entity).unwrap() {
            facts
                .insert(info.name().into(), shown(world.get_value(entity, info.id(), "").unwrap()));
        }
        for name in world.relation_types().map(|info| info.name()) {
            let link = |target: Entity| {
                let payload = world.get_relation_value(entity, name, target, "").unwrap();
                Value::from([target.into(), payload])
            };
            let links: Vec<_> = world.targets_named(entity, name).unwrap().map(link).collect();
            let sources: Vec<_> = world.sources_named(entity, name).unwrap().collect();
            facts.insert(name.into(), shown([Value::from(links), sources.into()].into()));
        }
        facts
    };
    entities.iter().map(facts).collect()
}
