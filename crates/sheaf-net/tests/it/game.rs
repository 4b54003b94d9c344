//! The types and the rules of the game that the tests play.

use std::collections::BTreeSet;

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
#[component(soa)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

pub fn at(x: f32, y: f32) -> Position {
    Position { x, y }
}

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
#[component(tracked)]
pub struct Hull(pub i32);

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
#[component(sparse)]
pub struct Burning;

#[derive(Component, Data, Clone, Debug, PartialEq)]
pub struct Cargo(pub Vec<u8>);

/// Only its owner gets it.
#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
pub struct Plan(pub u64);

/// Nobody gets it.
#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
pub struct Unlisted(pub u64);

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
pub struct Aim(pub Entity);

#[derive(Component, Data, Clone, Debug, PartialEq)]
pub struct Grudges(pub BTreeSet<Entity>);

#[derive(Resource, Data, Clone, Debug, PartialEq)]
pub struct Leader(pub Entity);

#[derive(Resource, Data, Clone, Debug, PartialEq)]
pub struct Terrain(pub Vec<u32>);

#[derive(Relation, Data, Clone, Copy, Debug, PartialEq)]
pub struct Escorts(pub u32);

#[derive(Relation, Data, Clone, Copy, Debug, PartialEq)]
#[relation(symmetric)]
pub struct Allied(pub u32);

#[derive(Relation, Data, Clone, Copy, Debug, PartialEq)]
#[relation(one_to_one)]
pub struct Tows(pub u32);

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
pub struct Battle;

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
pub struct Pause;

#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
pub struct Steering {
    #[data(range = -1.0..=1.0)]
    pub x: f32,
    pub y: f32,
    pub fire: bool,
}

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
pub struct Shell {
    pub steps_left: u32,
}

#[derive(Data, Clone, Debug, PartialEq)]
pub struct Chat(pub String);

#[derive(Data, Clone, Debug, PartialEq)]
pub struct Order(pub Entity);

#[derive(Data, Clone, Debug, PartialEq)]
pub struct Launched(pub Entity);

pub fn protocol() -> Protocol {
    let mut protocol = Protocol::new("test");
    protocol.component::<Position>().precision(0.01).rewindable();
    protocol.component::<Hull>();
    protocol.component::<Burning>();
    protocol.component::<Cargo>();
    protocol.component::<Plan>().owner_only();
    protocol.component::<Aim>();
    protocol.component::<Grudges>();
    protocol.component::<Shell>().owner_only();
    protocol.resource::<Leader>();
    protocol.resource::<Terrain>();
    protocol.relation::<ChildOf>();
    protocol.relation::<Escorts>();
    protocol.relation::<Allied>();
    protocol.relation::<Tows>();
    protocol.keys();
    protocol.state::<Battle>();
    protocol.state::<Pause>();
    protocol.input::<Steering>();
    protocol.message_to_server::<Chat>();
    protocol.message_to_clients::<Chat>();
    protocol.message_to_server::<Order>();
    protocol.message_to_clients::<Launched>();
    protocol
}

pub fn ship(owner: ClientId) -> impl Bundle {
    (Owner(owner), Position::default(), Steering::default())
}

fn steer(ships: Query<(&mut Position, &Steering)>, time: Res<Time>) {
    ships.into_iter().for_each(|(mut position, steering)| {
        position.x += steering.x * 7.3 * time.delta_secs();
        position.y += steering.y * 7.3 * time.delta_secs();
    });
}

/// Fires two shells at once, at most every fifth step. The wait is state that is never sent.
fn fire(
    ships: Query<(&Position, &Steering, &Owner)>,
    mut wait: Local<u32>,
    mut commands: Commands,
) {
    *wait = wait.saturating_sub(1);
    for (position, steering, owner) in ships {
        if steering.fire && *wait == 0 {
            *wait = 5;
            for side in [-1.0, 1.0] {
                commands.spawn((*owner, at(position.x, side), Shell { steps_left: 40 }));
            }
        }
    }
}

fn fly(shells: Query<(Entity, &mut Position, &mut Shell)>, mut commands: Commands) {
    for (entity, mut position, shell) in shells {
        position.x += 0.333;
        shell.steps_left -= 1;
        if shell.steps_left == 0 {
            commands.despawn(entity);
        }
    }
}

pub fn rules() -> Schedule {
    let mut rules = Schedule::new();
    rules.add(Phase::FixedUpdate, (steer, fire, fly));
    rules
}
