//! Lets players outlive the bodies that they drive, and take over others, even from each other.

use sheaf_ecs::prelude::*;

/// From a controller to its body. A new link replaces the old at both ends.
#[derive(Relation)]
#[relation(one_to_one)]
struct Possesses;

/// A player or a bot. It has no place in the level, so nothing there can destroy it.
#[derive(Component)]
#[component(requires(Intent))]
struct Controller {
    name: &'static str,
}

/// What a controller wants. A body has its controller's, and is idle without one.
#[derive(Component, Clone, Copy, Default)]
struct Intent {
    throttle: f32,
}

#[derive(Component)]
#[component(requires(Intent))]
struct Vehicle {
    name: &'static str,
    top_speed: f32,
    position: f32,
}

type Drivers = Sources<Possesses, &'static Intent, With<Controller>>;

/// Carries each controller's intent to its body.
fn convey(mut bodies: Query<(&mut Intent, Drivers), Without<Controller>>) {
    bodies.for_each(|(own, mut drivers)| *own = drivers.next().copied().unwrap_or_default());
}

/// A body knows its intent alone, and so does not care who drives it.
fn drive(mut vehicles: Query<(&mut Vehicle, &Intent)>) {
    vehicles.for_each(|(vehicle, intent)| vehicle.position += vehicle.top_speed * intent.throttle);
}

/// Runs whenever a controller loses its body: to another, to a wreck, or by leaving it.
fn report_loss(
    link: OnUnrelate<Possesses>,
    controllers: Query<&Controller>,
    vehicles: Query<&Vehicle>,
) -> sheaf_ecs::Result<()> {
    let controller = controllers.get(link.source)?.name;
    println!("  {controller} is out of the {}", vehicles.get(link.target)?.name);
    Ok(())
}

fn step(world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
    schedule.step(world)?;
    for vehicle in world.query::<&Vehicle>() {
        println!("  the {} is at {}", vehicle.name, vehicle.position);
    }
    Ok(())
}

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    world.observe(report_loss)?;
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, (convey, drive).chain());

    let ann = world.spawn((Controller { name: "Ann" }, Intent { throttle: 1.0 }));
    let bob = world.spawn((Controller { name: "Bob" }, Intent { throttle: -0.5 }));
    let jeep = world.spawn(Vehicle { name: "jeep", top_speed: 10.0, position: 0.0 });
    let tank = world.spawn(Vehicle { name: "tank", top_speed: 2.0, position: 0.0 });

    println!("Ann drives the jeep, and Bob the tank:");
    world.relate(ann, Possesses, jeep)?;
    world.relate(bob, Possesses, tank)?;
    step(&mut world, &mut schedule)?;

    println!("the jeep is wrecked:");
    world.despawn(jeep)?;
    step(&mut world, &mut schedule)?;

    println!("Ann takes the tank from Bob:");
    world.relate(ann, Possesses, tank)?;
    step(&mut world, &mut schedule)
}
