//! Every derive and option on exported types, to which the most lints apply.

#![forbid(unused, deprecated, non_camel_case_types, non_snake_case, unreachable_pub)]
#![forbid(clippy::all)]

use std::convert::Infallible;
use std::marker::PhantomData;

use ecs::prelude::*;

/// A tag.
#[derive(Component, Data, Clone, Copy, Debug, Default)]
pub struct Docked;

/// A field that splits further.
#[derive(Split, Data, Clone, Copy, Debug, Default)]
pub struct Point(pub f32, #[split(whole)] pub f32);

/// A split component.
#[derive(Component, Data, Clone, Copy, Debug, Default)]
#[component(soa, tracked, mixable, requires(Docked, Hull = Hull(3)))]
pub struct Body {
    /// Where it is.
    pub at: Point,
    #[data(range = 0.0..=9.0, default = 1.0, alias = "weight")]
    mass: f64,
}

/// A component of one value.
#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(name = "Armour", single_version)]
pub struct Hull(pub u32);

/// A component outside the tables.
#[derive(Component, Data, Clone, Debug)]
#[component(sparse)]
#[data(version = 2, migrate = |_, _| Ok::<_, String>(()), category = "Orders")]
#[non_exhaustive]
pub enum Order {
    /// Stays.
    Wait,
    /// Goes after another.
    Follow(Entity, #[data(skip)] u8),
    /// Says something.
    Hail {
        /// What it says.
        #[data(serde)]
        text: String,
    },
}

/// A type that has no value.
#[derive(Component, Data, Clone, Copy, Debug)]
pub enum Never {}

/// A type that has no value, because its field has none.
#[derive(Component, Clone, Copy, Debug)]
#[component(transient)]
pub struct Unreachable {
    /// The reason.
    pub reason: Infallible,
}

/// A bundle with a part that has no value.
#[derive(Bundle, Debug)]
pub struct Impossible(pub Never, pub Option<Unreachable>);

/// Data with a part that has no value.
#[derive(Data, Debug)]
pub struct Unwritable(pub Never, pub u8);

/// A mixin.
#[mixin(Body)]
#[derive(Component, Clone, Debug)]
pub struct Buoy {
    /// Whether it is lit.
    pub lit: bool,
}

/// A bundle whose `new` takes nothing.
#[derive(Bundle, Debug)]
pub struct Extras {
    /// What it does.
    pub order: Option<Order>,
}

/// A bundle that is a prefab.
#[derive(Bundle, Clone, Debug, Default)]
#[bundle(prefab = "tug")]
pub struct Tug {
    /// What it can take.
    pub hull: Hull,
    body: Body,
}

/// A generic bundle.
#[derive(Bundle, Debug)]
pub struct Crewed<B: Bundle, Side>(pub B, pub Extras, PhantomData<Side>);

/// A root archetype.
#[archetype]
#[derive(Debug)]
pub struct Vessel {
    /// What it can take.
    pub hull: Hull,
}

/// An archetype that adds no field.
#[archetype(extends(Vessel), name = "Wreck")]
#[derive(Debug)]
pub struct Derelict;

/// A resource.
#[derive(Resource, Data, Clone, Copy, Debug, Default)]
pub struct Score(pub u32);

/// A relation.
#[derive(Relation, Data, Clone, Copy, Debug, Default)]
#[relation(exclusive, acyclic, cascade)]
pub struct TowedBy;

/// An event that is also a system's memory.
#[derive(Event, Local, Data, Clone, Copy, Debug, Default)]
pub struct Hit(pub u32);

/// An event that expires, and that replays compare by its hash.
#[derive(Event, Clone, Copy, Debug, Hash)]
#[event(lifetime = 2)]
pub struct Click;

/// A system parameter that wraps any other.
#[derive(SystemParam, Debug)]
pub struct Scored<'w, P: SystemParam> {
    /// The score.
    pub score: Res<'w, Score>,
    /// The other parameter.
    pub inner: P,
}

/// A system parameter that borrows nothing.
#[derive(SystemParam, Debug)]
pub struct Nothing;

#[test]
fn the_types_work_with_the_library_under_another_name() {
    let mut world = World::new();
    world.register_all().unwrap();
    let tug = world.spawn_prefab("tug", ()).unwrap();
    assert!(world.has::<(Hull, Body, Docked)>(tug));
}

#[test]
fn a_source_may_come_from_a_crate_that_has_another_name_for_the_library() {
    #[mixin(sheaf_fixture::spare::Tank)]
    #[derive(Component)]
    struct Rack;
    #[archetype(extends(sheaf_fixture::Building))]
    struct Shed;

    assert_eq!(sheaf_fixture::spare::Tank::from(Rack::new(4)).stock, 4);
    assert_eq!(Shed::new(sheaf_fixture::Walls(3)).walls.0, 3);
}
