//! Shots, hits and kills. Each stage tells the next through an event.

use glam::Vec2;
use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

use super::effects::Look;
use super::motion::{Facing, Position, Velocity};
use super::space::{Body, Space};

/// How far in front of a turret's centre its shots appear.
const BARREL: f32 = 14.0;

/// Warheads pass through their own side.
#[derive(Component, Data, Clone, PartialEq)]
pub enum Side {
    Player,
    Enemy,
}

/// What a ship can take.
#[derive(Component, Data, Clone)]
#[component(requires(Position, Look))]
pub struct Hull {
    /// The damage that destroys it.
    #[data(range = 1..=100, default = 1)]
    pub strength: u32,
    /// The damage so far.
    pub damage: u32,
    /// The points for destroying it.
    pub bounty: u32,
}

/// Fires the way that it faces.
#[derive(Component, Data, Clone)]
#[component(requires(Position, Facing))]
pub struct Gun {
    /// The prefab of a shot.
    pub fires: String,
    /// A shot's pixels per second.
    speed: f32,
    /// Seconds between shots.
    #[data(range = 0.0..)]
    reload: f32,
    /// Seconds until it can fire again.
    wait: f32,
    /// Whether the gunner wants to fire.
    pub triggered: bool,
}

/// Goes off on touching a body of another side, and takes its entity with it.
#[derive(Component, Data, Clone)]
#[component(requires(Position, Look))]
pub struct Warhead {
    damage: u32,
    /// How near a body sets it off.
    #[data(range = 0.0..=64.0)]
    reach: f32,
}

/// How the battle has gone.
#[derive(Resource, Data, Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// The sum of the bounties.
    pub points: u32,
    /// The enemies shot down.
    pub kills: u32,
}

/// A warhead went off.
#[derive(Event, Data, Clone)]
pub struct Hit {
    target: Entity,
    damage: u32,
    pub at: Vec2,
    pub colour: u32,
}

/// A hull gave way.
#[derive(Event, Data, Clone)]
pub struct Destroyed {
    pub hull: Hull,
    pub at: Vec2,
    pub colour: u32,
}

pub fn fire(
    guns: Query<(&mut Gun, &Position, &Facing)>,
    mut commands: Commands,
    time: Res<Time>,
) -> Result<()> {
    for (gun, position, &facing) in guns {
        gun.wait -= time.delta_secs();
        if gun.triggered && gun.wait <= 0.0 {
            gun.wait = gun.reload;
            let muzzle = Position(position.0 + facing.0 * BARREL);
            commands.spawn_prefab(&gun.fires, (muzzle, Velocity(facing.0 * gun.speed), facing))?;
        }
    }
    Ok(())
}

#[expect(clippy::type_complexity, reason = "a query reads best where it is used")]
pub fn strike(
    warheads: Query<(Entity, &Warhead, &Position, &Side, &Look, Has<Body>)>,
    sides: Query<&Side>,
    space: Space,
    mut hits: EventWriter<Hit>,
    mut commands: Commands,
) {
    for (entity, warhead, position, side, look, is_ship) in warheads {
        // Scenery has no side. It stops a shot, but a ship bounces off it.
        let sets_off = |other: &Entity| sides.get(*other).map_or(!is_ship, |other| other != side);
        let mut touched = space.touching(position.0, warhead.reach).map(|(other, _)| other);
        if let Some(target) = touched.find(sets_off) {
            hits.send(Hit { target, damage: warhead.damage, at: position.0, colour: look.colour });
            commands.despawn(entity);
        }
    }
}

pub fn damage(
    mut hits: EventReader<Hit>,
    mut ships: Query<(&mut Hull, &Position, &mut Look)>,
    mut destroyed: EventWriter<Destroyed>,
    mut commands: Commands,
) {
    for hit in hits.read() {
        let Ok((hull, position, look)) = ships.get_mut(hit.target) else { continue };
        // Several hits can land in one step, and the kill must count once.
        let was_whole = hull.damage < hull.strength;
        hull.damage = hull.damage.saturating_add(hit.damage);
        look.flash = 1.0;
        if was_whole && hull.damage >= hull.strength {
            destroyed.send(Destroyed { hull: hull.clone(), at: position.0, colour: look.colour });
            commands.despawn(hit.target); // and so its turrets, which are its children
        }
    }
}

pub fn tally(mut destroyed: EventReader<Destroyed>, mut score: ResMut<Score>) {
    for wreck in destroyed.read().filter(|wreck| wreck.hull.bounty > 0) {
        score.points = score.points.saturating_add(wreck.hull.bounty);
        score.kills += 1;
    }
}
