//! The derives accept every form of type that they document.

#![forbid(unsafe_code)]

use std::marker::PhantomData;

use sheaf_ecs::prelude::*;

#[derive(Split, Clone, Copy, Debug, PartialEq)]
struct Point(f32, f32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(soa, tracked)]
struct Body {
    at: Point,
    mass: f64,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(soa)]
struct Pair<T, const N: usize> {
    many: [T; N],
    at: Point,
}

#[derive(Component, Debug, PartialEq)]
#[component(sparse, requires(Team<Body>, Mood = Mood::Calm))]
struct Label(String);

#[derive(Component, Debug, PartialEq)]
#[component(name = "Temper")]
enum Mood {
    Calm,
    Angry(u8),
}

#[derive(Component)]
struct Team<T = ()>(PhantomData<T>);

impl<T> Default for Team<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

#[derive(Bundle, Debug, PartialEq)]
pub struct Public {
    body: Body,
    #[bundle(optional)]
    label: Option<Label>,
}

#[derive(Bundle)]
struct Wrapper<B: Bundle>(B, Option<Mood>);

#[test]
fn a_generic_tuple_bundle_holds_a_public_one_with_private_parts() {
    let body = Body { at: Point(1.0, 2.0), mass: 3.0 };
    let mut world = World::new();
    let inner = Public::new(body).with_label(Label("kestrel".into()));
    let entity = world.spawn(Wrapper::new(inner).with_1(Mood::Angry(2)));

    world.query_mut::<&mut Wrapper<Public>>().for_each(|view| view.0.body.at.1 += 1.0);
    let view = world.get::<Wrapper<Public>>(entity).unwrap();
    assert_eq!((view.0.body.at, view.1), (Point(1.0, 3.0), Some(&Mood::Angry(2))));

    let names: Vec<_> = world.components_of(entity).unwrap().iter().map(|c| c.name()).collect();
    assert_eq!(names, ["Body", "Label", "Team<Body>", "Temper"]);
    assert_eq!(world.take::<Public>(entity).unwrap().label, Some(Label("kestrel".into())));
    assert!(!world.has::<Body>(entity));
}

#[test]
fn a_generic_soa_component_splits_the_fields_whose_types_it_knows() {
    let mut world = World::new();
    let pair = |n| Pair { many: [n; 3], at: Point(f32::from(n), 0.0) };
    world.spawn_batch((0..3_u8).map(pair));
    let mut seen = Vec::new();
    world.query::<&Pair<u8, 3>>().for_each_chunk(|pairs| {
        seen.extend(pairs.many.iter().zip(pairs.at.0).map(|(many, x)| (many[2], *x)));
    });
    assert_eq!(seen, [(0, 0.0), (1, 1.0), (2, 2.0)]);
}

#[test]
fn a_components_own_methods_are_not_taken_over_by_the_prelude() {
    #[derive(Component)]
    struct Inventory(u64);

    impl Inventory {
        fn put(&mut self, count: u64) {
            self.0 += count;
        }

        fn presence(&mut self) -> u64 {
            self.0
        }
    }

    let mut inventory = Inventory(1);
    inventory.put(2);
    assert_eq!(inventory.presence(), 3);
}
