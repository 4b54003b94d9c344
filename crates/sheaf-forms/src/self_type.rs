//! `Self` means the user's type, wherever the output repeats it.

use std::marker::PhantomData;

use ecs::prelude::*;

#[derive(Component)]
struct MadeBy<T>(PhantomData<fn() -> T>);

impl<T> Default for MadeBy<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

#[derive(Component, Debug, PartialEq)]
struct Range(usize);

#[derive(Component, Data, Clone, Copy)]
#[component(soa, requires(MadeBy<Self>, Range = Range(Self::LENGTH)))]
struct Trail {
    points: [f32; Self::LENGTH],
    #[data(default = Self::WIDEST, range = 0..=Self::WIDEST)]
    width: u8,
}

impl Trail {
    const LENGTH: usize = 4;
    const WIDEST: u8 = 9;
}

#[test]
fn self_works_in_field_types_and_options() {
    let mut world = World::new();
    let trail = world.spawn(Trail { points: [1.0; 4], width: 1 });
    assert!(world.has::<MadeBy<Trail>>(trail));
    assert_eq!(world.get::<Range>(trail).unwrap(), &Range(4));
    assert_eq!(Trail::schema().field("width").unwrap().max(), Some(&Value::from(9_u8)));
}

#[test]
fn self_in_a_source_stays_the_source() {
    #[mixin(Trail)]
    #[derive(Component, Data)]
    struct Wake {
        #[data(skip)]
        maker: MadeBy<Self>,
    }

    let wake = Wake::new([0.0; 4], 2, MadeBy::default());
    let _: &MadeBy<Wake> = &wake.maker;
    assert_eq!((wake.points.len(), wake.width), (4, 2));
    assert_eq!(Wake::schema().field("width").unwrap().max(), Some(&Value::from(9_u8)));
}

#[test]
fn self_works_in_bundles_archetypes_and_bounds() {
    trait Escorts<T> {}
    impl<T> Escorts<T> for Range {}
    #[derive(Bundle)]
    struct Convoy<B: Escorts<Self>>(B, Option<MadeBy<Self>>)
    where
        Self: Send;
    #[derive(Bundle)]
    struct Ship(MadeBy<Self>);
    #[archetype]
    struct Yard {
        maker: MadeBy<Self>,
    }

    let mut world = World::new();
    let convoy = Convoy::new(Range(1)).with_1(MadeBy::default());
    let all = world.spawn((convoy, Ship::new(MadeBy::default()), Yard::new(MadeBy::default())));
    assert!(world.has::<(MadeBy<Convoy<Range>>, MadeBy<Ship>, MadeBy<Yard>)>(all));
}

#[test]
fn generic_data_may_hold_itself() {
    #[derive(Data, Debug, PartialEq)]
    struct Tree<T>(T, Vec<Self>);

    let tree = Tree(1, vec![Tree(2, Vec::new())]);
    assert_eq!(Tree::from_value(&tree.to_value().unwrap()).ok(), Some(tree));
}

#[test]
fn self_works_in_a_system_parameter() {
    #[derive(SystemParam)]
    struct Clock<'w>(Res<'w, Time>, PhantomData<Self>);

    World::new().run(|Clock(_time, PhantomData): Clock<'_>| {}).unwrap();
}
