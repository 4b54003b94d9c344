//! Indexes and grids of components that are known by id.

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::Definition;

use crate::{Position, list};

#[test]
fn fields_of_any_number_type_are_followed_in_a_world_and_its_forks() {
    for is_sparse in [false, true] {
        let mut world = World::new();
        let schema = Schema::record("Spot").field::<f32>("x").field::<i16>("y").field::<f64>("r");
        let definition = Definition::new(schema);
        let spot = if is_sparse { definition.sparse() } else { definition };
        let spot = world.define_component(spot).unwrap();
        let index = world.define_spatial_index_by_fields(spot, &["x", "y"]);
        index.wrapping([10.0_f64, 10.0]).radius_field("r").register().unwrap();
        world.define_grid_by_fields([10, 10], spot, &["x", "y"]).wrapping().register().unwrap();
        let [a, b] = [(); 2].map(|()| world.spawn(()));
        for (entity, x) in [(a, 1.5), (b, -0.5)] {
            world.add_ids(entity, &[spot]).unwrap();
            world.set_value(entity, spot, "x", x).unwrap();
        }
        let found = |world: &World| {
            let spot = world.component_named("Spot").unwrap().id();
            let near = list(world.spatial_index_by_id(spot).unwrap().within([0.0_f64, 0.0], 1.0));
            (near, world.grid_by_id(spot).unwrap().at([9, 0]).to_vec())
        };
        assert_eq!(found(&world), (vec![b], vec![b]));
        let before = world.snapshot().unwrap();

        world.set_value(a, spot, "r", 0.5).unwrap();
        world.set_value(b, spot, "y", 5).unwrap();
        assert_eq!(found(&world), (vec![a], vec![]));
        assert_eq!(found(&before.fork()), (vec![b], vec![b]));
        let mut bytes = Vec::new();
        world.save(&mut bytes).unwrap();
        world.restore(&before).unwrap();
        assert_eq!(found(&world), (vec![b], vec![b]));
        world.load(bytes.as_slice()).unwrap();
        assert_eq!(found(&world), (vec![a], vec![]));
    }
}

#[test]
fn a_rust_component_can_be_named_by_its_fields_too() {
    let mut world = World::new();
    let entity = world.spawn(Position([2.0, 3.0]));
    let position = world.component_id::<Position>();
    world.define_grid_by_fields([4, 4], position, &["0[1]", "0[0]"]).register().unwrap();
    assert_eq!(world.grid_by_id(position).unwrap().at([3, 2]), [entity]);
}

#[test]
fn a_namesake_is_an_error_and_not_an_empty_index() {
    let mut world = World::new();
    let schema = || Schema::record("Spot").field::<f32>("x").field::<f32>("y");
    let spot = world.define_component(schema()).unwrap();
    world.define_spatial_index_by_fields::<[f32; 2]>(spot, &["x", "y"]).register().unwrap();
    world.define_grid_by_fields([4, 4], spot, &["x", "y"]).register().unwrap();
    let namesake = world.define_component(schema()).unwrap();
    let ambiguous = world.component_named("Spot").unwrap_err().to_string();
    for error in [
        world.spatial_index_by_id::<[f32; 2]>(spot).unwrap_err(),
        world.grid_by_id::<2>(spot).unwrap_err(),
        world
            .define_spatial_index_by_fields::<[f64; 2]>(namesake, &["x", "y"])
            .register()
            .unwrap_err(),
    ] {
        assert_eq!(error.to_string(), ambiguous);
    }
}

#[test]
fn wrong_fields_are_refused() {
    let mut world = World::new();
    let schema = Schema::record("Spot").field::<f32>("east").field::<bool>("seen");
    let spot = world.define_component(schema).unwrap();
    let mut add =
        |fields| world.define_spatial_index_by_fields::<[f32; 2]>(spot, fields).register();
    assert!(matches!(add(&["east"]), Err(Error::InvalidSpace { .. })));
    assert!(add(&["east", "seen"]).is_err());
    assert!(add(&["east", "eats"]).unwrap_err().to_string().contains("did you mean `east`?"));
    let missing = world.grid_by_id::<2>(spot).unwrap_err().to_string();
    assert!(missing.contains("no grid of `Spot`"), "{missing}");
}
