//! The Rust program with which test_history.py exchanges saves. It ends by printing the checksum.

use std::collections::BTreeMap;

use sheaf_ecs::{Result, prelude::*};

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
struct Position {
    x: f64,
    y: f64,
}

#[derive(Data, Clone, Debug, PartialEq)]
enum Order {
    Wait,
    Follow { leader: Entity },
}

#[derive(Component, Data, Clone, Debug, PartialEq)]
struct Ship {
    name: String,
    sign: char,
    at: Position,
    order: Order,
    cargo: BTreeMap<String, u32>,
}

#[derive(Relation, Data, Clone)]
struct Escorts {
    distance: f32,
}

#[derive(Resource, Data, Clone)]
struct Score {
    points: u32,
}

fn ship(name: &str, x: f64, order: Order, cargo: (&str, u32)) -> Ship {
    let sign = name.chars().next().expect("a ship has a name");
    let cargo = [(cargo.0.to_owned(), cargo.1)].into();
    Ship { name: name.to_owned(), sign, at: Position { x, y: 4.0 }, order, cargo }
}

fn write(world: &mut World) -> Result<()> {
    let leader = world.spawn(ship("Auk", 1.0, Order::Wait, ("ore", 1)));
    let escort = world.spawn(ship("Tern", 3.0, Order::Follow { leader }, ("ore", 2)));
    world.relate(escort, Escorts { distance: 5.0 }, leader)?;
    world.insert_resource(Score { points: 41 });
    Ok(())
}

fn check_changed(world: &World) -> Result<()> {
    let ships = world.query::<&Ship>().ids();
    let changed = ship("Auk", 11.0, Order::Follow { leader: ships[1] }, ("tea", 1));
    assert_eq!(*world.get::<Ship>(ships[0])?, changed);
    assert_eq!(
        world.get_relation_value(ships[0], "Escorts", ships[1], "distance")?,
        Value::F32(9.0)
    );
    assert_eq!(world.resource::<Score>()?.points, 42);
    Ok(())
}

fn check_streams(world: &World) -> Result<()> {
    let random = world.resource::<Random>()?;
    assert_eq!(world.query::<&Position>().count(), 5);
    for (entity, position) in world.query::<(Entity, &Position)>() {
        let expected = Position { x: entity.index().into(), y: random.stream(entity).random() };
        assert_eq!(*position, expected);
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [task, path] = &arguments[..] else { panic!("give a task and a path") };
    let mut world = World::new();
    if task == "write" {
        write(&mut world)?;
        world.save_to_path(path)?;
    } else {
        world.load_from_path(path)?;
        if task == "check-changed" { check_changed(&world) } else { check_streams(&world) }?;
    }
    println!("{}", world.checksum()?);
    Ok(())
}
