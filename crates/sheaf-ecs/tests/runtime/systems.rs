//! Systems that declare their access at run time.

use std::sync::{Arc, Mutex};

use sheaf_ecs::runtime::{DynamicSystem, Rows, SystemWorld};
use sheaf_ecs::{Error, Result};

use super::*;

fn schedule_of(systems: Systems) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, systems);
    schedule
}

/// Adds `amount` to a field of every entity, after multiplying it, so that the order of systems shows.
fn raising(world: &World, name: &str, (id, path): (ComponentId, &str), amount: f32) -> Systems {
    let field = world.field::<f32>(id, path).unwrap().write();
    let query = DynamicQuery::new().all([id]);
    let system = DynamicSystem::new(name).writes([id]).run(world, move |world| {
        let mut matches = world.select_mut(&query)?;
        matches.for_each_chunk(field, |mut all| {
            all.iter_mut().for_each(|one| *one = *one * 0.5 + amount)
        })
    });
    system.unwrap()
}

#[test]
fn what_was_not_declared_is_refused_by_name() {
    let mut world = World::new();
    let heat = world.define_component(Definition::new(heat()).tracked()).unwrap();
    let mass = world.component_id::<Mass>();
    world.define_resource(Schema::record("Wind").field::<f32>("knots")).unwrap();
    world.define_resource(Schema::record("Tide").field::<f32>("metres")).unwrap();
    let entity =
        world.spawn_rows(Rows::new(1).component(heat).component(mass)).unwrap().next().unwrap();
    let kelvins = world.column::<f32>(heat, "kelvin").unwrap();
    let masses = world.column::<Mass>(mass, "").unwrap();
    let both = DynamicQuery::new().all([heat, mass]);
    let [compared, changed] =
        ["Heat.kelvin > 1", "changed(Heat)"].map(|text| world.parse_query(text).unwrap());

    let system = DynamicSystem::new("probe").reads([mass]).reads_resource("Wind");
    let system = system.run(&world, move |world| {
        let outcomes: [(Result<()>, &str); 10] = [
            (world.select(&both)?.for_each_chunk(kelvins, |_| {}), "reads the component `Heat`"),
            (
                world.select_mut(&both)?.for_each_chunk(masses.write(), |_| {}),
                "writes the component `Mass`",
            ),
            (world.select(&compared).map(drop), "reads the component `Heat`"),
            (world.bindings(&compared).map(drop), "reads the component `Heat`"),
            (world.select(&changed).map(drop), "reads the component `Heat`"),
            (world.get_stored_value(entity, heat, "").map(drop), "reads the component `Heat`"),
            (
                world.get_column::<f32>(&[entity], heat, "kelvin").map(drop),
                "`DynamicSystem::reads`",
            ),
            (world.write_value(entity, mass, "0", 1), "`DynamicSystem::writes`"),
            (world.get_resource_value("Tide", "").map(drop), "reads the resource `Tide`"),
            (world.set_resource_value("Wind", "knots", 1), "`DynamicSystem::writes_resource`"),
        ];
        for (outcome, message) in outcomes {
            let error = outcome.unwrap_err();
            assert!(
                matches!(error, Error::Undeclared { .. }) && error.to_string().contains(message),
                "{error}"
            );
        }
        // Which components an entity has is no secret.
        assert!(world.has_id(entity, heat)? && world.select(&both)?.len() == 1);
        world.get_resource_value("Wind", "knots")?;
        world.write_value(entity, heat, "kelvin", 1)
    });
    let error = schedule_of(system.unwrap()).step(&mut world).map(drop).unwrap_err().to_string();
    assert!(
        error.starts_with("system `probe` failed: the system has not declared that it writes"),
        "{error}"
    );
    assert!(DynamicSystem::new("lost").reads_resource("Wnid").run(&world, |_| Ok(())).is_err());
}

#[cfg(feature = "parallel")]
#[test]
fn systems_that_do_not_conflict_run_at_the_same_time() {
    use std::sync::mpsc::channel;
    use std::time::Duration;

    let mut world = World::new();
    let heat = world.define_component(heat()).unwrap();
    let mass = world.component_id::<Mass>();
    world.define_resource(Schema::record("Wind")).unwrap();
    // Each waits for the other's message, which only comes if both are running.
    let [(to_first, first), (to_second, second)] = [(); 2].map(|()| channel());
    let dynamic =
        DynamicSystem::new("dynamic").writes([heat]).reads([mass]).writes_resource("Wind");
    let dynamic = dynamic.run(&world, move |_| {
        to_second.send(()).unwrap();
        first.recv_timeout(Duration::from_secs(30)).map_err(Error::other)
    });
    let typed = move |_: Query<(&Mass, &mut Spot)>| {
        to_first.send(()).unwrap();
        second.recv_timeout(Duration::from_secs(30))
    };
    let mut schedule = schedule_of((dynamic.unwrap(), typed).into_systems());
    schedule.set_threads(2);
    schedule.step(&mut world).unwrap();
}

#[test]
fn conflicting_systems_give_the_same_state_on_any_threads() {
    let [one, four] = [1, 4].map(|threads| {
        let mut world = World::new();
        let heat = world.define_component(Definition::new(heat()).tracked()).unwrap();
        let mass = world.component_id::<Mass>();
        world.define_resource(Schema::record("Total").field::<f32>("sum")).unwrap();
        world.spawn_rows(Rows::new(20_000).component(heat).component(mass)).unwrap();
        let first = matches(&world, &DynamicQuery::new())[0];
        let summing = |name| {
            let system = DynamicSystem::new(name).reads([heat, mass]).writes_resource("Total");
            let system = system.run_with_commands(&world, move |world, commands| {
                let number = |value: Result<Value>| value.map(|value| value.as_f64().unwrap());
                let sum = number(world.get_resource_value("Total", "sum"))? * 0.5
                    + number(world.get_stored_value(first, heat, "kelvin"))?
                    + number(world.get_stored_value(first, mass, "0"))?;
                commands.spawn_values([(heat, kelvin(sum as f32))])?;
                world.set_resource_value("Total", "sum", sum)
            });
            system.unwrap()
        };
        let systems = (
            raising(&world, "warm", (heat, "kelvin"), 1.0),
            |mut masses: Query<&mut Mass>| masses.for_each(|mass| mass.0 = mass.0 * 0.5 + 3.0),
            raising(&world, "load", (mass, "0"), 5.0),
            summing("early"),
            raising(&world, "warm again", (heat, "kelvin"), 7.0),
            summing("late"),
        );
        let mut schedule = schedule_of(systems.into_systems());
        schedule.set_threads(threads);
        schedule.step(&mut world).unwrap();
        assert_eq!(world.get_resource_value("Total", "sum").unwrap(), Value::F32(17.75));
        (0..5).for_each(|_| schedule.step(&mut world).unwrap());
        world.checksum().unwrap()
    });
    assert_eq!(one, four);
}

#[test]
fn a_system_sees_each_change_once_also_after_a_restore_or_a_load() {
    let mut world = World::new();
    let heat = world.define_component(Definition::new(heat()).tracked()).unwrap();
    let ids: Vec<_> = world.spawn_rows(Rows::new(3).component(heat)).unwrap().collect();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let changed = DynamicQuery::new().changed(heat);
    let watch = move |world: &mut SystemWorld<'_>| {
        *log.lock().unwrap() = world.select(&changed)?.entities().collect();
        Ok(())
    };
    let mut schedule =
        schedule_of(DynamicSystem::new("watch").reads([heat]).run(&world, watch).unwrap());
    let mut step = |world: &mut World| {
        schedule.step(world).unwrap();
        seen.lock().unwrap().clone()
    };
    assert_eq!(step(&mut world), ids);
    world.set_rows(&ids[1..2], Rows::new(1).column(heat, "kelvin", &[1f32])).unwrap();
    let snapshot = world.snapshot().unwrap();
    #[cfg(feature = "save")]
    let mut bytes = Vec::new();
    #[cfg(feature = "save")]
    world.save(&mut bytes).unwrap();
    assert_eq!([step(&mut world), step(&mut world)], [vec![ids[1]], vec![]]);
    world.restore(&snapshot).unwrap();
    assert_eq!(step(&mut world), [ids[1]]);
    #[cfg(feature = "save")]
    {
        world.load(&*bytes).unwrap();
        assert_eq!(step(&mut world), [ids[1]]);
    }
}

#[test]
fn a_presentation_may_write_only_what_is_transient() {
    let mut world = World::new();
    let state = world.define_component(heat()).unwrap();
    let glow = Definition::new(Schema::record("Glow").field::<f32>("watts")).transient();
    let glow = world.define_component(glow).unwrap();
    let entity = world.spawn_rows(Rows::new(1).component(glow)).unwrap().next().unwrap();
    let present = |world: &mut World, system| {
        let mut schedule = Schedule::presentation();
        schedule.add(Phase::Update, system);
        schedule.run(world, std::time::Duration::ZERO).map(drop)
    };
    let system = raising(&world, "shine", (glow, "watts"), 2.0);
    present(&mut world, system).unwrap();
    assert_eq!(world.get_value(entity, glow, "watts").unwrap(), Value::F32(2.0));
    let system = raising(&world, "warm", (state, "kelvin"), 2.0);
    let error = present(&mut world, system).unwrap_err().to_string();
    assert!(error.starts_with("presentation system `warm` writes `Heat`"), "{error}");
}

#[cfg(feature = "random")]
#[test]
fn a_system_draws_the_numbers_of_a_typed_one_of_its_name() {
    let [dynamic, typed] = [true, false].map(|is_dynamic| {
        let mut world = World::new();
        world.insert_resource(Random::new(7));
        let entity = world.spawn(());
        let drawn = Arc::new(Mutex::new(0));
        let log = drawn.clone();
        let draw = move |random: &Random| {
            *log.lock().unwrap() = rand::Rng::next_u64(&mut random.stream(entity))
        };
        let system = match is_dynamic {
            true => {
                let system = DynamicSystem::new("draw").reads_resource("sheaf::Random");
                system.run(&world, move |world| world.random().map(&draw)).unwrap()
            }
            false => (move |random: Res<Random>| draw(&random)).named("draw"),
        };
        schedule_of(system).step(&mut world).unwrap();
        *drawn.lock().unwrap()
    });
    assert!(dynamic == typed && typed != 0);
}

#[test]
fn a_system_follows_the_stack_of_states() {
    #[derive(Component)]
    struct Level;
    #[derive(Component)]
    struct Menu;

    let mut world = World::new();
    let heat = world.define_component(heat()).unwrap();
    let system = raising(&world, "warm", (heat, "kelvin"), 8.0);
    let mut schedule = schedule_of(system.run_if(in_state::<Level>()));
    world.push_state::<Level>().unwrap();
    let stove = world.spawn_rows(Rows::new(1).component(heat)).unwrap().next().unwrap();
    let mut step = |world: &mut World| {
        schedule.step(world).unwrap();
        world.get_column::<f32>(&[stove], heat, "kelvin").ok()
    };

    assert_eq!(step(&mut world), Some(vec![8.0]));
    world.push_state::<Menu>().unwrap();
    assert_eq!(step(&mut world), Some(vec![8.0]));
    world.pop_state().unwrap();
    assert_eq!(step(&mut world), Some(vec![12.0]));
    world.pop_state().unwrap();
    assert_eq!(step(&mut world), None);
}
