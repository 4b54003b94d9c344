//! A module that has no prelude, and its own meaning for every name that the output might use.

#![no_implicit_prelude]
#![expect(dead_code, non_camel_case_types)]

macro_rules! shadow {
    ($($name:ident)*) => { $(struct $name;)* };
}

shadow!(bool str u8 u16 u32 u64 usize Option Some None Result Ok Err Vec Box String);
shadow!(Clone Copy Default Drop FnMut From Send Sized Sync Debug PhantomData World Bundle Split);
shadow!(core std ecs sheaf_ecs inventory diagnostic);
shadow!(access at bits bound candidates context cursor f fields inner lanes len list listed matches);
shadow!(now offset row rows setup sink state storage table taken used value view visit window);

type Byte = ::core::primitive::u8;

#[derive(::ecs::Split, ::ecs::Data, ::core::clone::Clone, ::core::marker::Copy)]
struct Point(Byte, Byte);

#[derive(::ecs::Component, ::ecs::Data, ::core::clone::Clone, ::core::marker::Copy)]
#[component(soa, requires(Docked))]
struct Body {
    at: Point,
    #[data(default = 1, range = 1..=2)]
    row: Byte,
}

#[derive(::ecs::Component, ::core::default::Default, ::core::clone::Clone)]
struct Docked;

#[derive(::ecs::Resource, ::ecs::Relation, ::ecs::Event, ::ecs::Local, ::ecs::Data)]
#[relation(exclusive, acyclic)]
#[data(default = Self::Wait)]
enum Order {
    Wait,
    Go(#[data(serde)] Byte, #[data(skip)] Byte),
}

#[derive(::ecs::Bundle, ::core::default::Default, ::core::clone::Clone)]
#[bundle(prefab = "moored")]
struct Moored {
    cursor: Docked,
    value: ::core::option::Option<Body>,
}

#[derive(::ecs::SystemParam)]
struct Timed<'w, P>(::ecs::Res<'w, ::ecs::Time>, P);

#[::ecs::archetype]
struct Vessel {
    view: Body,
}

#[::ecs::archetype(extends(Vessel))]
struct Tug {}

#[derive(::ecs::Component)]
struct Odd {
    empty: u16,
}

#[::ecs::mixin(Body, Odd, ::sheaf_fixture::spare::Tank)]
#[derive(::ecs::Component)]
struct Mixed {}

#[test]
fn a_mixed_in_field_keeps_the_type_that_it_has_in_its_source() {
    let mixed = Mixed::new(Point(1, 2), 1, u16, 200);
    ::core::assert_eq!(mixed.stock, 200_u8);
}

#[test]
fn the_output_means_the_same_here() {
    let mut world = ::ecs::World::new();
    let tug = world.spawn(Tug::new(Body { at: Point(1, 2), row: 1 }));
    ::core::assert!(world.has::<(Vessel, Moored)>(tug));
}
