//! What a battle over the network adds to the rules: what is sent, and a ship for each guest.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};

use glam::Vec2;
use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use super::combat::{Blast, Gun, Hull, Score, Side};
use super::effects::{Lifetime, Look};
use super::motion::{Engine, Facing, Mount, Position, Velocity};
use super::pilots::Player;
use super::space::Body;
use super::{Arena, Battle, screens};
use crate::Buttons;

const RESPAWN_SECONDS: f32 = 3.0;
const COLOURS: [u32; 4] = [0x2EC4FF, 0x5CFFB0, 0xFFFFFF, 0xFFE14D];

/// What travels. A guest's systems can steer and fire only its own ship, since it gets no other's
/// engine or gun.
pub fn protocol(level: &Scene) -> Protocol {
    let mut hasher = DefaultHasher::new();
    hasher.write(level.text().as_bytes());
    let mut protocol = Protocol::new(format!("arena, level {:08x}", hasher.finish() as u32));
    protocol.component::<Position>().precision(1.0 / 16.0).interpolated();
    protocol.component::<Facing>().precision(1.0 / 1024.0).interpolated();
    protocol.component::<Velocity>().precision(1.0 / 8.0);
    protocol.component::<Look>();
    protocol.component::<Body>();
    protocol.component::<Hull>();
    protocol.component::<Side>();
    protocol.component::<Mount>();
    protocol.component::<Player>();
    protocol.component::<Engine>().owner_only();
    protocol.component::<Gun>().owner_only();
    protocol.component::<Lifetime>().owner_only();
    protocol.relation::<ChildOf>();
    protocol.resource::<Score>();
    protocol.input::<Buttons>();
    protocol.message_to_clients::<Blast>();
    protocol
}

/// The rules that the host and its guests share, with the level.
pub struct Online(pub Scene);

impl Module for Online {
    fn install(self, world: &mut World, schedule: &mut Schedule) -> Result<()> {
        schedule.install(world, Arena(self.0))?;
        schedule.remove(screens::notice_defeat);
        world.on_add::<Position>(|entity, _, commands| {
            if !entity.is_transient() {
                commands.insert(entity, Replicated);
            }
        });
        Ok(())
    }
}

/// The rules that only the host has.
pub struct Crew;

impl Module for Crew {
    fn install(self, _: &mut World, schedule: &mut Schedule) -> Result<()> {
        let has_guests = |guests: Query<&Connection>| !guests.is_empty();
        schedule.configure_set(Battle).run_if(has_guests);
        schedule.add(Phase::FixedUpdate, (deploy, announce));
        Ok(())
    }
}

/// On a `Connection`, the seconds until its guest gets a new ship.
#[derive(Component, Data, Clone)]
struct Grounded(f32);

/// Gives each guest a copy of the level's player, and starts again if all of them have been lost.
fn deploy(world: &mut World) -> Result<()> {
    let ships = world.query::<(&Owner, Entity)>().with::<Player>();
    let mut ships = BTreeMap::from_iter(ships.iter().map(|(owner, ship)| (owner.0, ship)));
    let mut is_defeat = ships.is_empty();
    let mut launches = Vec::new();
    let dt = world.time().delta_secs();
    for (entity, connection, wait) in
        world.query_mut::<(Entity, &Connection, Option<&mut Grounded>)>()
    {
        is_defeat &= wait.is_some();
        match (ships.remove(&connection.0), wait) {
            (Some(_), _) => {}
            (None, Some(wait)) if wait.0 > 0.0 => wait.0 -= dt,
            (None, _) => launches.push((entity, connection.0)),
        }
    }
    // These are the ships of guests who have left.
    ships.into_values().try_for_each(|ship| world.despawn(ship))?;
    if is_defeat && !launches.is_empty() {
        world.switch_state::<Battle>()?;
    }

    let (model, is_hidden) =
        world.query::<(Entity, Has<Disabled>)>().with::<Player>().without::<Owner>().single()?;
    if !is_hidden {
        for part in with_descendants(world, model) {
            world.insert(part, (Disabled, VisibleTo::default()))?;
        }
    }
    for (connection, client) in launches {
        world.insert(connection, Grounded(RESPAWN_SECONDS))?;
        let ship = world.clone_entity(model)?;
        for part in with_descendants(world, ship) {
            world.remove::<(Disabled, VisibleTo)>(part)?;
        }
        world.insert(ship, (Owner(client), Buttons::default()))?;
        let turn = client.0.wrapping_sub(1);
        world.get_mut::<Look>(ship)?.colour = COLOURS[(turn % 4) as usize];
        world.get_mut::<Position>(ship)?.0 += Vec2::X * (40.0 * (turn % 7) as f32 - 120.0);
    }
    Ok(())
}

fn with_descendants(world: &World, root: Entity) -> Vec<Entity> {
    world.descendants(root).chain([root]).collect()
}

/// Passes blasts on to the guests, whose own rules hit nothing.
fn announce(mut blasts: EventReader<Blast>, mut outbox: ResMut<Outbox<Blast>>) {
    blasts.read().for_each(|blast| outbox.send(blast.clone()));
}
