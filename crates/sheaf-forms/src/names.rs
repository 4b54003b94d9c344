//! Raw identifiers, and names that the output might use itself.

#![expect(non_camel_case_types, non_snake_case)]

use ecs::prelude::*;

#[derive(Component, Resource, Relation, Event, Local, Data, Clone, Copy, Debug, PartialEq)]
#[component(soa)]
struct r#struct {
    r#type: u8,
}

#[derive(Component, Data, Debug, PartialEq)]
enum r#enum {
    r#fn { r#in: u8 },
}

#[test]
fn raw_names_lose_their_prefix_in_methods_constants_and_labels() {
    #[derive(Bundle)]
    struct r#mod<r#impl: Bundle> {
        r#ref: r#impl,
        r#type: Option<r#struct>,
    }
    #[archetype]
    struct r#trait {
        r#match: r#enum,
    }
    #[archetype(extends(r#trait))]
    struct r#use;

    let mut world = World::new();
    let bundle = r#mod::new(r#use::new(r#enum::r#fn { r#in: 1 }));
    let entity = world.spawn(bundle.with_type(r#struct { r#type: 2 }));
    let shown = format!("{:?}", world.get::<r#trait>(entity).unwrap());
    assert_eq!(shown, "trait { match: fn { in: 1 } }");
    let _: Comp<r#enum> = r#use::MATCH;
    assert_eq!(r#trait::NAME, "trait");
    assert_eq!(r#struct::schema().fields()[0].name(), "type");
    let names: Vec<_> = world.components_of(entity).unwrap().iter().map(|one| one.name()).collect();
    assert!(names.iter().all(|name| !name.contains("r#")), "{names:?}");
}

#[test]
fn a_source_and_a_system_parameter_may_have_raw_names() {
    #[mixin(r#struct)]
    #[derive(Component)]
    struct r#move;
    #[derive(SystemParam)]
    struct r#loop<'r#while> {
        r#let: Res<'r#while, Time>,
    }

    assert_eq!(r#struct::from(r#move::new(3)), r#struct { r#type: 3 });
    World::new().run(|time: r#loop<'_>| _ = time.r#let).unwrap();
}

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
struct Hull(u8);

#[test]
fn fields_may_be_named_like_the_variables_and_methods_of_the_output() {
    #[derive(Component, Data, Clone, Copy)]
    #[component(soa)]
    struct Cell {
        lanes: u8,
        row: u8,
        len: u8,
        offset: u8,
    }
    #[derive(Bundle)]
    struct Kit {
        cursor: Cell,
        value: Option<Hull>,
        new: Option<r#struct>,
        _mode: (),
    }

    let mut world = World::new();
    let kit =
        world.spawn(Kit::new(Cell { lanes: 1, row: 2, len: 3, offset: 4 }, ()).with_value(Hull(5)));
    let kit = world.take::<Kit>(kit).unwrap();
    assert_eq!((kit.cursor.row, kit.cursor.len, kit.value), (2, 3, Some(Hull(5))));
}

#[test]
fn a_field_may_have_the_name_of_a_tuple_struct() {
    #[derive(Bundle)]
    struct Ship {
        Hull: Hull,
    }
    #[archetype]
    struct Vessel {
        Hull: Hull,
    }

    assert_eq!(Ship::new(Hull(1)).Hull, Vessel::new(Hull(1)).Hull);
}
