//! Prediction and replication beside the library's other features.

use std::time::Duration;

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::rig::*;

/// Ann predicts and Bob does not. Every end but Bob's has the module, and all have the set-up.
fn playing(protocol: Protocol, set_up: fn(&mut World), module: impl Module + Copy) -> Rig {
    let mut rig = Rig::with_set_up(protocol, 1, set_up);
    rig.network.set_conditions(delay(3));
    rig.rules.install(&mut rig.world, module).unwrap();
    let ann = rig.join(ANN, Some(Schedule::new()));
    ann.rules.as_mut().unwrap().install(&mut ann.world, module).unwrap();
    rig.join(BOB, None);
    rig
}

#[derive(Clone, Copy)]
struct Rules(fn(&mut Schedule));

impl Module for Rules {
    fn install(self, _: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
        self.0(schedule);
        Ok(())
    }
}

/// Plays on, and checks that Ann's `Hull` of the ship changes and is always what the server's becomes.
#[track_caller]
fn assert_predicted(rig: &mut Rig, ship: Entity) {
    rig.run(40);
    let corrections = rig.players[0].client.corrections();
    let mut predicted = std::collections::BTreeMap::new();
    let first = value::<Hull>(&rig.world, ship);
    for _ in 0..60 {
        rig.run(1);
        let ann = &rig.players[0];
        predicted.insert(ann.client.predicted_tick(), ann.value::<Hull>(ship));
        if let Some(hull) = predicted.get(&rig.server.tick()) {
            assert_eq!(*hull, value(&rig.world, ship));
        }
    }
    assert_ne!(value(&rig.world, ship), first);
    assert_eq!(rig.players[0].client.corrections(), corrections);
}

#[test]
fn timers_and_intervals_are_predicted_exactly() {
    #[derive(Component, Data, Clone)]
    struct Repair(Timer);

    fn repair(ships: Query<(&mut Repair, &mut Hull)>, time: Res<Time>) {
        for (repair, hull) in ships {
            hull.0 += i32::from(repair.0.tick(time.delta()));
        }
    }
    fn rust(mut hull: Single<&mut Hull, With<Owner>>) {
        hull.0 -= 100;
    }
    let mut protocol = protocol();
    protocol.component::<Repair>();
    let rules = Rules(|rules| {
        rules.add(Phase::FixedUpdate, (repair, rust.run_if(every(Duration::from_millis(170)))));
    });
    let mut rig = playing(protocol, |_| {}, rules);
    let timer = Timer::repeating(Duration::from_millis(70));
    let ship = rig.world.spawn((Owner(ANN), Hull(0), Repair(timer)));
    assert_predicted(&mut rig, ship);
}

#[test]
fn a_listed_random_gives_a_client_the_servers_draws_and_numbered_streams() {
    fn roll(ships: Query<(&Owner, &mut Hull)>, mut random: ResMut<Random>) {
        for (Owner(client), hull) in ships {
            hull.0 = random.numbered_stream(client.0).random_range(0..1000);
            hull.0 += random.random_range(0..1000);
        }
    }
    let mut protocol = protocol();
    protocol.resource::<Random>();
    let mut rig = playing(protocol, |_| {}, Rules(|rules| _ = rules.add(Phase::FixedUpdate, roll)));
    rig.world.insert_resource(Random::new(7));
    let ship = rig.world.spawn((Owner(ANN), Hull(0)));
    assert_predicted(&mut rig, ship);
}

#[test]
fn events_aimed_at_an_entity_and_joins_are_predicted_exactly() {
    #[derive(Event)]
    #[event(bubbles = ChildOf)]
    struct Damage(i32);

    fn absorb(damage: On<Damage>, mut hulls: Query<&mut Hull>) {
        if let Ok(hull) = hulls.get_mut(damage.entity) {
            hull.0 -= damage.0;
        }
    }
    fn strike(turrets: Query<(Entity, Target<Tows, &Cargo>)>, mut commands: Commands) {
        for (turret, cargo) in turrets {
            commands.trigger(turret, Damage(cargo.0.len() as i32));
        }
    }
    let rules = Rules(|rules| _ = rules.add(Phase::FixedUpdate, strike));
    let mut rig = playing(protocol(), |world| _ = world.observe(absorb).unwrap(), rules);
    let ship = rig.world.spawn((Owner(ANN), Hull(0)));
    let turret = rig.world.spawn_child(ship, Replicated).unwrap();
    let barge = rig.world.spawn((Replicated, Cargo(vec![0; 3])));
    rig.world.relate(turret, Tows(0), barge).unwrap();
    assert_predicted(&mut rig, ship);
}

#[test]
fn spatial_indexes_grids_cell_values_and_sorted_rows_are_predicted_exactly() {
    #[derive(Resource, Data, Clone)]
    struct Grass(CellValues<u8>);

    fn cell(at: &Position) -> [i32; 2] {
        [at.x as i32, at.y as i32]
    }
    fn drift(ships: Query<&mut Position, With<Owner>>, mut commands: Commands) {
        ships.into_iter().for_each(|mut position| position.x += 0.25);
        commands.sort_rows_by_key(|hull: &Hull| -hull.0);
    }
    fn graze(
        ships: Query<(&Position, &mut Hull), With<Owner>>,
        space: SpatialIndex<Position, [f32; 2]>,
        grid: Grid<Position>,
        mut grass: ResMut<Grass>,
    ) {
        for (at, hull) in ships {
            hull.0 += space.within([at.x, at.y], 2.0).count() as i32;
            hull.0 += 10 * grid.neighbours(cell(&at), 1).count() as i32;
            hull.0 += 100 * i32::from(std::mem::take(&mut grass.0[cell(&at)]));
        }
    }
    let mut protocol = protocol();
    protocol.resource::<Grass>();
    let set_up = |world: &mut World| {
        world.add_spatial_index(|at: &Position| [at.x, at.y]).unwrap();
        world.define_grid([60, 60], cell).register().unwrap();
    };
    let rules = Rules(|rules| _ = rules.add(Phase::FixedUpdate, (drift, graze)));
    let mut rig = playing(protocol, set_up, rules);
    rig.server.limit_by_distance(&mut rig.world, |at: &Position| [at.x, at.y]).unwrap();
    rig.world.insert_resource(Grass(CellValues::new([60, 60], 5)));
    for number in 0..20 {
        rig.world.spawn((Replicated, at(3.0 * number as f32, 1.0), Hull(number)));
    }
    let ship = rig.world.spawn((Owner(ANN), Hull(0), at(0.0, 0.0), Viewer::new(9.0)));
    assert_predicted(&mut rig, ship);
    assert!(rig.players[0].world.len() < 10);
    let grass = &rig.players[1].world.resource::<Grass>().unwrap().0;
    assert_eq!([grass[[20, 0]], grass[[20, 1]]], [0, 5]);
}

#[test]
fn a_predicted_clone_of_a_copy_becomes_the_servers_clone() {
    fn split(world: &mut World) -> sheaf_ecs::Result<()> {
        if world.time().steps() == 60 {
            for ship in Vec::from_iter(world.query::<Entity>().with::<Hull>()) {
                world.clone_entity(ship)?;
            }
        }
        Ok(())
    }
    let rules = Rules(|rules| _ = rules.add(Phase::FixedUpdate, split));
    let mut rig = playing(protocol(), |_| {}, rules);
    rig.world.spawn((Owner(ANN), Hull(1)));
    rig.world.spawn((Replicated, Hull(2)));
    while rig.players[0].client.predicted_tick() < 61 {
        rig.run(1);
    }
    let count = |rig: &Rig| {
        let world = &rig.players[0].world;
        (world.query::<&Hull>().count(), world.query::<&Remote>().count())
    };
    assert_eq!(count(&rig), (3, 2));
    rig.run(20);
    assert_eq!((count(&rig), rig.players[0].client.corrections()), ((4, 4), 0));
}

#[test]
fn what_hooks_and_observers_do_to_listed_values_on_a_client_does_not_last() {
    #[derive(Component, Data, Clone)]
    #[component(on_add = dent)]
    struct Mine(Entity);

    fn dent(mine: Entity, world: &World, commands: &mut Commands) {
        let ship = world.get::<Mine>(mine).unwrap().0;
        commands.insert(ship, Hull(world.get::<Hull>(ship).unwrap().0 - 1));
    }
    fn count(_: OnAdd<Mine>, mut terrain: ResMut<Terrain>) {
        terrain.0.push(1);
    }
    let mut protocol = protocol();
    protocol.component::<Mine>();
    let mut rig = playing(protocol, |world| _ = world.observe(count).unwrap(), Rules(|_| {}));
    rig.world.insert_resource(Terrain(Vec::new()));
    let ship = rig.world.spawn((Replicated, Hull(10)));
    rig.run(30);
    rig.world.spawn((Replicated, Mine(ship)));
    rig.run(10);
    for player in &rig.players {
        assert_eq!(player.value(ship), Some(Hull(9)));
        assert_eq!(player.world.resource::<Terrain>().unwrap().0, [1]);
    }
}

#[test]
fn a_run_time_component_is_rounded_and_reaches_a_rust_type_of_its_name() {
    #[derive(Component, Data, Clone, Debug, PartialEq)]
    struct Heat {
        kelvin: f32,
    }
    let mut by_name = Protocol::new("stove");
    by_name.component_named("Heat").precision(0.5).interpolated();
    let mut by_type = Protocol::new("stove");
    by_type.component::<Heat>().precision(0.5).interpolated();
    let undefined = Server::new(&mut World::new(), &by_name, MemoryNetwork::new(1).server());
    assert!(undefined.unwrap_err().to_string().contains("Heat"));

    let define = |world: &mut World| {
        world.define_component(Schema::record("Heat").field::<f32>("kelvin")).unwrap();
    };
    let mut rig = Rig::with_set_up(by_name, 1, define);
    let heat = rig.world.component_named("Heat").unwrap().id();
    let stove = rig.world.spawn(Replicated);
    rig.world.insert_value(stove, heat, Value::record([("kelvin", 300.3f32.into())])).unwrap();
    let mut world = World::new();
    let client = Client::new(&mut world, &by_type, rig.network.connect(ANN)).unwrap();
    rig.players.push(Player { id: ANN, world, rules: None, client, sent: Log::default() });
    rig.run(10);
    assert_eq!(rig.world.get_value(stove, heat, "kelvin").unwrap(), Value::F32(300.5));
    assert_eq!(rig.players[0].value(stove), Some(Heat { kelvin: 300.5 }));
}
