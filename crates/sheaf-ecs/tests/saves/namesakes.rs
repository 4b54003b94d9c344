//! A saved name that several of the program's types have.

use super::*;

macro_rules! types {
    ($module:ident { $($fields:tt)* }) => {
        mod $module {
            use sheaf_ecs::prelude::*;

            #[derive(Component, Data, Clone, Default)]
            pub struct Spot { $($fields)* }
            #[derive(Resource, Data, Clone, Default)]
            pub struct Scale { $($fields)* }
            #[derive(Relation, Data, Clone, Default)]
            pub struct Tie { $($fields)* }
            #[derive(Event, Data, Clone, Default)]
            pub struct Nudge { $($fields)* }
            #[derive(Local, Data, Clone, Default)]
            pub struct Drift { $($fields)* }

            /// A world that has used one type of each kind, and holds 7 in each.
            pub fn used() -> World {
                let mut world = World::new();
                let entity = world.spawn(Spot { x: 7, ..Default::default() });
                world.insert_resource(Scale { x: 7, ..Default::default() });
                world.relate(entity, Tie { x: 7, ..Default::default() }, entity).unwrap();
                world.send_event(Nudge { x: 7, ..Default::default() });
                drift(&mut world, 7);
                world
            }

            /// Adds to a system's local, and returns the sum.
            pub fn drift(world: &mut World, more: u32) -> u32 {
                let mut sum = 0;
                let add = |mut drift: Local<Drift>| {
                    drift.x += more;
                    sum = drift.x;
                };
                world.run(add).unwrap();
                sum
            }
        }
    };
}

types!(physics { pub x: u32, pub metres: f32 });
types!(ui { pub x: u32, pub pixels: u8 });

/// A world that has used the types of `ui`, and holds no entity.
fn after_the_menu() -> World {
    let mut world = ui::used();
    world.clear();
    world
}

#[test]
fn the_matching_schema_wins_over_a_namesake_that_the_world_has_used() {
    let mut game = physics::used();
    let mut copy = after_the_menu();
    assert!(copy.load(&*bytes(&game)).unwrap().dropped().is_empty());
    assert_same(&game, &copy);
    let mut nudges = 0;
    copy.run(|mut new: EventReader<physics::Nudge>| nudges = new.read().count()).unwrap();
    assert_eq!(nudges, 1);

    let mut host = after_the_menu();
    let merged = host.merge(&*bytes(&game)).unwrap().get(nth(0)).unwrap();
    assert_eq!(host.get::<physics::Spot>(merged).unwrap().x, 7);

    let unspawned = || {
        let mut world = World::new();
        world.reserve::<ui::Spot>(1);
        world.insert_resource(ui::Scale::default());
        world.remove_resource::<ui::Scale>();
        world
    };
    each_copy(&mut game, unspawned, |way, copy| {
        assert_eq!(copy.get::<physics::Spot>(nth(0)).unwrap().x, 7, "{way}");
        assert_eq!(copy.resource::<physics::Scale>().unwrap().x, 7, "{way}");
        assert_eq!(copy.relation::<physics::Tie>(nth(0), nth(0)).unwrap().x, 7, "{way}");
    });
}

/// The save of a program in which `Spot` had these fields, all `u32`s.
fn earlier(fields: &[&str]) -> Vec<u8> {
    let mut schema = Schema::record("Spot");
    for name in fields {
        schema =
            if *name == "metres" { schema.field::<f32>(name) } else { schema.field::<u32>(name) };
    }
    let mut world = World::new();
    let spot = world.define_component(schema).unwrap();
    let entity = world.spawn(());
    world.add_ids(entity, &[spot]).unwrap();
    bytes(&world)
}

#[test]
fn a_type_that_has_changed_since_wins_if_it_fits_best_and_else_both_are_named() {
    for fields in [&["metres"][..], &["metres", "x"], &["metres", "gone"]] {
        let mut world = after_the_menu();
        world.load(&*earlier(fields)).unwrap();
        assert!(world.has::<physics::Spot>(nth(0)), "{fields:?}");
    }
    for fields in [&["x"][..], &["x", "gone"], &["gone"]] {
        let mut world = after_the_menu();
        assert_fails(world.load(&*earlier(fields)), &["physics::Spot", "ui::Spot"]);
        world.register::<physics::Spot>().unwrap();
        world.load(&*earlier(fields)).unwrap();
        assert!(world.has::<physics::Spot>(nth(0)), "{fields:?}");
    }
}

#[test]
fn a_registered_type_wins_only_if_it_has_something_in_common_with_the_saved_one() {
    let mut world = World::new();
    world.register::<ui::Spot>().unwrap();
    world.load(&*earlier(&["metres"])).unwrap();
    assert!(world.has::<physics::Spot>(nth(0)));

    let mut source = World::new();
    source.spawn(physics::Spot::default());
    let mut world = World::new();
    world.register::<ui::Spot>().unwrap();
    assert_eq!(world.load(&*bytes(&source)).unwrap().dropped(), ["Spot.metres"]);
}

#[test]
fn a_type_that_gave_up_its_name_to_another_keeps_its_old_saves() {
    #[derive(Component, Data)]
    #[data(alias = "Berth")]
    struct Mooring {
        bollard: u8,
    }
    #[derive(Component, Data)]
    struct Berth {
        bunk: u8,
    }

    let mut source = World::new();
    let berth = source.define_component(Schema::record("Berth").field::<u8>("bollard")).unwrap();
    let entity = source.spawn(());
    source.add_ids(entity, &[berth]).unwrap();
    assert!(loaded(&bytes(&source)).has::<Mooring>(entity));
}
