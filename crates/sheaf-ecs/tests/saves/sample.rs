//! A small game with every kind of state. The fuzz target builds on it too.
//!
//! Doc comments are part of a schema, so they tell these types from their namesakes in other tests.

use std::collections::HashMap;

use sheaf_ecs::prelude::*;

/// Where a ship is.
#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
#[component(soa)]
pub struct Course {
    pub x: f32,
    pub y: f64,
    pub lane: u8,
}

/// What a ship can still take.
#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
#[component(tracked)]
pub struct Plating(pub i32);

/// What a ship carries.
#[derive(Component, Data, Clone, Debug, Default, PartialEq)]
pub struct Manifest {
    pub title: String,
    pub goods: HashMap<String, u32>,
    pub orders: Vec<Order>,
}

#[derive(Data, Clone, Debug, PartialEq)]
pub enum Order {
    Wait,
    Follow { leader: Option<Box<Entity>> },
}

/// What a ship points its guns at.
#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
#[component(sparse, tracked)]
pub struct Aim(pub Entity);

/// Flies no flag.
#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
pub struct Pirate;

/// The state at sea.
#[derive(Component, Data, Clone, Copy, Debug, Default)]
pub struct Voyage;

/// The state in port.
#[derive(Component, Data, Clone, Copy, Debug, Default)]
#[component(sparse)]
pub struct Harbour;

#[derive(Component, Debug, PartialEq)]
#[component(transient)]
pub struct Sprite(pub u32);

/// Sells to the target.
#[derive(Relation, Data, Clone, Copy, Debug, PartialEq)]
pub struct Trades {
    pub volume: u16,
    pub broker: Entity,
}

/// All that the systems have seen.
#[derive(Resource, Data, Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub sunk: u64,
    pub mix: u64,
}

#[derive(Resource, Debug, PartialEq)]
#[resource(transient)]
pub struct Window(pub u32);

/// Damages a ship.
#[derive(Event, Data, Clone, Debug, PartialEq)]
pub struct Salvo(pub Entity, pub i32);

/// Rings.
#[derive(Event, Data, Clone, Debug, PartialEq)]
pub struct Bell;

/// Rolls the same on every peer.
#[derive(Local, Data, Clone, Default)]
pub struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(0x1405_7b7e_f767_814f);
        (self.0 >> 33) % sides
    }
}

impl Tally {
    /// Makes the tally depend on every number and on their order.
    fn stir(&mut self, number: u64) {
        self.mix = self.mix.wrapping_mul(31).wrapping_add(number);
    }
}

/// It comes first, so what it reads always dates from the step before.
fn reckon(
    hit: Query<(Entity, &Plating), Changed<Plating>>,
    aiming: Query<Entity, Added<Aim>>,
    mut gone: Removed<Plating>,
    mut bells: EventReader<Bell>,
    mut runs: Local<u32>,
    mut tally: ResMut<Tally>,
) {
    *runs = runs.wrapping_add(1);
    tally.stir(u64::from(*runs) + bells.read().count() as u64);
    hit.iter().for_each(|(entity, plating)| tally.stir(entity.to_bits() ^ plating.0 as u64));
    aiming.iter().for_each(|entity| tally.stir(entity.to_bits()));
    for entity in gone.read() {
        tally.sunk = tally.sunk.wrapping_add(1);
        tally.stir(entity.to_bits());
    }
}

fn strike(mut salvos: EventReader<Salvo>, mut ships: Query<&mut Plating>, mut commands: Commands) {
    for &Salvo(target, damage) in salvos.read() {
        if let Ok(plating) = ships.get_mut(target) {
            plating.0 = plating.0.saturating_sub(damage);
            if plating.0 <= 0 {
                commands.despawn(target);
            }
        }
    }
}

fn fire(
    ships: Query<Entity, With<Course>>,
    mut dice: Local<Dice>,
    mut salvos: EventWriter<Salvo>,
    mut bells: EventWriter<Bell>,
    mut commands: Commands,
) {
    for ship in ships.iter() {
        match dice.roll(8) {
            0 | 1 => salvos.send(Salvo(ship, dice.roll(6) as i32)),
            2 => commands.insert(ship, Aim(ship)),
            3 => commands.remove::<Aim>(ship),
            4 => bells.send(Bell),
            _ => {}
        }
    }
    commands.spawn((Course { x: dice.roll(100) as f32, y: 0.5, lane: 1 }, Plating(7)));
}

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, reckon);
    schedule.add(Phase::FixedUpdate, strike.after(reckon));
    schedule.add(Phase::FixedUpdate, fire.after(strike));
    schedule
}

/// A world with everything but what systems leave behind.
pub fn fleet(ships: usize) -> World {
    fleet_in(World::new(), ships)
}

/// As [`fleet`], in an empty world.
pub fn fleet_in(mut world: World, ships: usize) -> World {
    world.define_state::<Voyage>().while_covered(WhileCovered::Pause).register().unwrap();
    world.insert_resource(Tally::default());
    world.push_state::<Voyage>().unwrap();
    let ship = |n: usize| (Course { x: n as f32, y: -0.25, lane: n as u8 }, Plating(9));
    let all: Vec<_> = world.spawn_batch((0..ships.max(8)).map(ship)).collect();
    let goods = [("rum".to_owned(), 3), ("tea".to_owned(), 12)].into();
    let orders = vec![Order::Wait, Order::Follow { leader: Some(Box::new(all[2])) }];
    world.insert(all[0], Manifest { title: "Ærø".into(), goods, orders }).unwrap();
    world.insert(all[3], (Pirate, Aim(all[0]), Sprite(1))).unwrap();
    world.insert(all[1], Aim(all[6])).unwrap();
    for (source, target) in [(3, 0), (1, 2), (1, 0), (2, 0), (0, 1)] {
        let trades = Trades { volume: source as u16, broker: all[target] };
        world.relate(all[source], trades, all[target]).unwrap();
    }
    world.relate(all[5], ChildOf, all[4]).unwrap();
    world.relate(all[2], ChildOf, all[4]).unwrap();
    world.set_key(all[4], "flagship").unwrap();
    world.set_key(all[0], "trader").unwrap();
    world.despawn(all[7]).unwrap();
    world.despawn(all[6]).unwrap();
    world.push_state::<Harbour>().unwrap();
    world
}

/// [`fleet`] after a few steps.
pub fn game(ships: usize) -> World {
    let (mut world, mut schedule) = (fleet(ships), schedule());
    (0..3).for_each(|_| schedule.step(&mut world).unwrap());
    world
}

pub fn bytes(world: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.save(&mut bytes).unwrap();
    bytes
}
