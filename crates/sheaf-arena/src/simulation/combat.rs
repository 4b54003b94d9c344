//! Shots, hits and kills.

use glam::Vec2;
use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;
use sheaf_net::{Owner, has_authority};

use super::Battle;
use super::effects::{Look, expire, fade};
use super::motion::{Facing, Motion, Position, Velocity};
use super::space::{Body, Space};

pub struct Combat;

impl Module for Combat {
    fn install(self, world: &mut World, schedule: &mut Schedule) -> Result<()> {
        schedule.install(world, Motion)?;
        let strike = strike.run_if(has_authority);
        schedule.add(Phase::FixedUpdate, (strike, fade::<()>, expire::<()>).in_set(Battle));
        world.observe(damage).map(drop)
    }
}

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

/// Damage to the entity that it is aimed at.
struct Hit(u32);

/// A warhead went off, or a hull gave way.
#[derive(Event, Data, Clone)]
pub struct Blast {
    pub at: Vec2,
    pub colour: u32,
    pub sparks: u32,
}

/// The client that flies a gun's ship, if one does.
type ShipOwner<'a> = Option<Target<ChildOf, &'a Owner>>;

pub fn fire(
    guns: Query<(&mut Gun, &Position, &Facing, ShipOwner)>,
    mut commands: Commands,
    time: Res<Time>,
) -> Result<()> {
    for (gun, position, &facing, owner) in guns {
        gun.wait -= time.delta_secs();
        if gun.triggered && gun.wait <= 0.0 {
            gun.wait = gun.reload;
            let muzzle = Position(position.0 + facing.0 * BARREL);
            // A guest predicts the shots that it owns.
            let shot = (muzzle, Velocity(facing.0 * gun.speed), facing, owner.copied());
            commands.spawn_prefab(&gun.fires, shot)?;
        }
    }
    Ok(())
}

#[derive(Term)]
struct Missile<'a> {
    id: Entity,
    warhead: &'a Warhead,
    position: &'a Position,
    side: &'a Side,
    look: &'a Look,
    is_ship: Has<Body>,
}

fn strike(missiles: Query<Missile>, sides: Query<&Side>, space: Space, mut commands: Commands) {
    for missile in missiles {
        let at = missile.position.0;
        // Scenery has no side. It stops a shot, but a ship bounces off it.
        let sets_off =
            |other| sides.get(other).map_or(!missile.is_ship, |side| side != missile.side);
        if let Some((target, _)) =
            space.touching(at, missile.warhead.reach).find(|one| sets_off(one.0))
        {
            commands.trigger(target, Hit(missile.warhead.damage));
            commands.send_event(Blast { at, colour: missile.look.colour, sparks: 5 });
            commands.despawn(missile.id);
        }
    }
}

fn damage(
    hit: On<Hit>,
    mut ships: Query<(&mut Hull, &Position, &mut Look)>,
    mut score: ResMut<Score>,
    mut commands: Commands,
) {
    let Ok((hull, position, look)) = ships.get_mut(hit.entity) else { return };
    // Several hits can land in one step, and the kill must count once.
    let was_whole = hull.damage < hull.strength;
    hull.damage = hull.damage.saturating_add(hit.0);
    look.flash = 1.0;
    if was_whole && hull.damage >= hull.strength {
        score.points = score.points.saturating_add(hull.bounty);
        score.kills += u32::from(hull.bounty > 0);
        let sparks = 16 + 5 * hull.strength;
        commands.send_event(Blast { at: position.0, colour: look.colour, sparks });
        commands.despawn(hit.entity); // and so its turrets, which are its children
    }
}
