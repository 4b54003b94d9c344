//! Type and const parameters, their defaults and bounds, and `PhantomData`.

use std::fmt::Debug;
use std::marker::PhantomData;

use ecs::prelude::*;

#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
struct Hull(u32);

struct Red;

#[test]
fn a_bundle_attaches_nothing_for_phantom_data() {
    #[derive(Bundle)]
    struct Ship<Side: ?Sized, const DECKS: usize = 1> {
        side: PhantomData<Side>,
        hull: Hull,
        decks: PhantomData<[fn(); DECKS]>,
    }

    let mut world = World::new();
    let ship = world.spawn(Ship::<Red>::new(Hull(1)));
    assert_eq!(world.components_of(ship).unwrap().len(), 1);
    world.query_mut::<&mut Ship<str, 2>>().for_each(|view| view.hull.0 += 1);
    assert_eq!(world.take::<Ship<Red>>(ship).unwrap().hull, Hull(2));
}

#[test]
fn every_derive_takes_defaults_constants_and_where_clauses() {
    #[derive(Component, Resource, Relation, Data, Clone, Copy, Debug, PartialEq)]
    #[component(soa, clone, data)]
    struct Rack<T = u8, const N: usize = 2>([T; N], PhantomData<Red>)
    where
        T: Copy + Debug;
    #[derive(Bundle)]
    struct Stocked<T = u8, const N: usize = 2>(Rack<T, N>, Option<Hull>)
    where
        T: Copy + Debug;

    let mut world = World::new();
    let rack: Rack = Rack([3, 4], PhantomData);
    let entity = world.spawn(Stocked::new(rack));
    assert_eq!(world.take::<Stocked>(entity).unwrap().0, rack);
    assert_eq!(Rack::from_value(&rack.to_value().unwrap()).ok(), Some(rack));
}

#[test]
fn fields_may_be_associated_types() {
    trait Faction {
        type Flag;
    }
    impl Faction for Red {
        type Flag = Hull;
    }
    #[derive(Component, Data)]
    struct Banner<F: Faction> {
        flag: F::Flag,
    }
    #[derive(Bundle)]
    struct Bearer<F: Faction>(Banner<F>, F::Flag);

    let mut world = World::new();
    let bearer = world.spawn(Bearer::<Red>::new(Banner { flag: Hull(1) }, Hull(2)));
    let view = world.get::<Bearer<Red>>(bearer).unwrap();
    assert_eq!((view.0.flag, *view.1), (Hull(1), Hull(2)));
}

#[test]
fn a_parameter_may_lack_a_size() {
    #[derive(Component, Resource)]
    struct Tail<T: ?Sized> {
        tail: T,
    }

    let mut world = World::new();
    let entity = world.spawn(Tail { tail: [1, 2] });
    let tail: &Tail<[i32]> = world.get::<Tail<[i32; 2]>>(entity).unwrap();
    assert_eq!(tail.tail, [1, 2]);
}

#[test]
fn options_may_depend_on_parameters() {
    #[derive(Component, Default)]
    struct Cache<T>(T);
    #[derive(Component)]
    #[component(requires(Cache<T>))]
    struct Cached<T>(PhantomData<fn() -> T>);
    #[derive(Data)]
    struct Scratch<const N: usize>(#[data(skip)] [u8; N], u8);

    let mut world = World::new();
    let entity = world.spawn(Cached::<u8>(PhantomData));
    assert_eq!(world.get::<Cache<u8>>(entity).unwrap().0, 0);
    let loaded = Scratch::<2>::from_value(&Scratch([1, 1], 5).to_value().unwrap()).unwrap();
    assert_eq!((loaded.0, loaded.1), ([0, 0], 5));
}

#[derive(SystemParam)]
struct Timed<'w, P: SystemParam> {
    time: Res<'w, Time>,
    inner: P,
}

type Hulls<'w> = Query<'w, &'static mut Hull>;

fn world_with_a_hull() -> World {
    let mut world = World::new();
    _ = world.spawn(Hull(1));
    world
}

#[test]
fn a_system_parameter_wraps_any_other() {
    #[derive(SystemParam)]
    struct Both<A, B = ()>(A, Option<B>);
    #[derive(SystemParam)]
    struct Nested<'w, P>(Timed<'w, P>, PhantomData<P>)
    where
        P: SystemParam + Debug;

    let mut world = world_with_a_hull();
    let repair = |Both(mut hulls, commands): Both<Nested<'_, Hulls<'_>>, Commands<'_>>| {
        hulls.0.inner.for_each(|hull| hull.0 += 1);
        _ = commands.unwrap().spawn(Hull(7));
        _ = (hulls.0.time, hulls.1);
    };
    world.run(repair).unwrap();
    assert_eq!(world.query::<&Hull>().iter().map(|hull| hull.0).collect::<Vec<_>>(), [2, 7]);
}

#[test]
fn a_wrapped_parameter_may_be_in_a_set() {
    #[derive(SystemParam)]
    struct InTurn<'w, P: SystemParam>(Option<ParamSet<'w, (P, Hulls<'w>)>>);

    let double = |turns: InTurn<'_, Query<'_, &Hull>>| {
        let mut set = turns.0.unwrap();
        let sum: u32 = set.p0().iter().map(|hull| hull.0).sum();
        set.p1().for_each(|hull| hull.0 += sum);
    };
    let mut world = world_with_a_hull();
    world.run(double).unwrap();
    assert_eq!(world.query::<&Hull>().iter().next(), Some(&Hull(2)));
}

#[test]
fn a_wrapped_parameter_still_conflicts() {
    let clash = |_: Timed<'_, Query<'_, &mut Hull>>, _: Query<'_, &Hull>| {};
    let error = world_with_a_hull().run(clash).unwrap_err().to_string();
    assert!(error.contains("inner") && error.contains("Hull"), "{error}");
}
