//! `#[bundle(prefab = "..")]`.

use super::*;

#[derive(Bundle)]
#[bundle(prefab = "fleet/corvette", no_new)]
struct Corvette {
    hull: Hull,
    cargo: Option<Cargo>,
}

impl Default for Corvette {
    fn default() -> Self {
        Self { hull: Hull(30), cargo: None }
    }
}

#[derive(Bundle, Default)]
#[bundle(prefab = "fleet/raider")]
struct Raider {
    corvette: Corvette,
    hostile: Hostile,
}

#[test]
fn registering_a_bundle_makes_its_default_a_prefab_once() {
    let mut world = World::new();
    world.spawn(Corvette::default());
    assert!(world.prefabs().is_empty());
    world.register::<Corvette>().unwrap();
    world.register::<Corvette>().unwrap();
    let ship = world.spawn_prefab("fleet/corvette", ()).unwrap();
    assert!(hull(&world, ship) == 30 && !world.has::<Cargo>(ship));
}

#[test]
fn bundles_inside_the_registered_one_count_too() {
    let mut world = World::new();
    world.register::<(Position, Option<Raider>)>().unwrap();
    assert!(world.prefabs().keys().eq(["fleet/corvette", "fleet/raider"]));
}

#[test]
fn register_all_finds_them_and_keeps_a_replacement() {
    let mut world = World::new();
    world.register_all().unwrap();
    assert_eq!(world.prefab("fleet/raider").unwrap().components(), ["Hostile", "Hull"]);
    world.define_prefab("fleet/corvette").with(Hull(2)).replace().unwrap();
    world.register_all().unwrap();
    assert_eq!(world.prefab("fleet/corvette").unwrap().get(), Some(&Hull(2)));
}

#[test]
fn a_name_that_is_taken_fails_the_whole_registration() {
    let mut world = World::new();
    world.define_prefab("fleet/raider").register().unwrap();
    let components = world.component_types().len();
    for error in [world.register::<Raider>().unwrap_err(), world.register_all().unwrap_err()] {
        assert!(error.to_string().contains("\"fleet/raider\": the name is taken"), "{error}");
    }
    assert_eq!((world.prefabs().len(), world.component_types().len()), (1, components));
}
