//! Works out where each part of a ship is from where it sits on its parent.

use std::f32::consts::FRAC_PI_2;

use sheaf_ecs::prelude::*;

/// A position and a heading in the plane.
#[derive(Clone, Copy, Default)]
struct Pose {
    x: f32,
    y: f32,
    angle: f32,
}

impl Pose {
    /// Where `inner`, which is relative to this pose, ends up.
    fn then(self, inner: Pose) -> Pose {
        let (sin, cos) = self.angle.sin_cos();
        Pose {
            x: self.x + inner.x * cos - inner.y * sin,
            y: self.y + inner.x * sin + inner.y * cos,
            angle: self.angle + inner.angle,
        }
    }
}

#[derive(Component)]
#[component(requires(InWorld))]
struct OnParent(Pose);

#[derive(Component, Default)]
struct InWorld(Pose);

#[derive(Component)]
struct Name(&'static str);

fn part(name: &'static str, x: f32, y: f32) -> (Name, OnParent) {
    (Name(name), OnParent(Pose { x, y, angle: 0.0 }))
}

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    let ship = world.spawn_with_children(part("ship", 100.0, 50.0), |ship| {
        ship.spawn_with_children(part("turret", 10.0, 0.0), |turret| {
            turret.spawn(part("muzzle", 3.0, 0.0));
        });
        ship.spawn(part("rudder", -12.0, 0.0));
    });
    world.get_mut::<OnParent>(ship)?.0.angle = FRAC_PI_2;

    let mut parts = world.query_mut::<(&OnParent, &mut InWorld)>();
    parts.propagate::<ChildOf>(|(on_parent, in_world), parent| {
        in_world.0 = parent.map_or(on_parent.0, |(_, above)| above.0.then(on_parent.0));
    });

    for entity in [ship].into_iter().chain(world.descendants(ship)) {
        let (Name(name), InWorld(pose)) = world.get::<(Name, InWorld)>(entity)?;
        let indent = "  ".repeat(world.ancestors(entity).count());
        println!("{indent}{name} is at ({:.0}, {:.0})", pose.x, pose.y);
    }
    Ok(())
}
