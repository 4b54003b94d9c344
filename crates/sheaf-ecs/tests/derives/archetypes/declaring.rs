//! What a declaration may hold, and where its parent may be.

use super::*;

#[test]
fn fields_are_flat_with_the_parents_first() {
    let parts = r#"position: Position { x: 1.0, y: 2.0 }, hull: Hull(20), cargo: Cargo("tea")"#;
    assert_eq!(format!("{:?}", freighter()), format!("Freighter {{ {parts} }}"));
    assert_eq!(Freighter::new(HARBOUR, Hull(20), Cargo("tea".into())), freighter());
}

#[test]
fn inheritance_crosses_crates_without_importing_the_components() {
    #[archetype(extends(sheaf_fixture::House))]
    struct Houseboat {
        hull: Hull,
    }

    let mut world = World::new();
    let (walls, beds) = (sheaf_fixture::Walls(4), sheaf_fixture::Beds(2));
    let id = Houseboat { walls, beds, hull: Hull(5) }.spawn(&mut world);
    assert_eq!(sheaf_fixture::Building::read_all(&world, id).unwrap().walls.0, 4);
    assert_eq!(world.open(id).unwrap().read(sheaf_fixture::House::BEDS).unwrap().0, 2);
    assert_eq!(world.archetypes_of(id).unwrap(), ["Building", "House", "Houseboat"]);
}

#[test]
fn inheritance_is_not_limited_to_five_levels() {
    macro_rules! chain {
        ($($child:ident < $parent:ident),*) => {$(
            #[archetype(extends($parent))]
            pub struct $child;
        )*};
    }
    #[archetype]
    pub struct Root {
        hull: Hull,
    }
    chain!(G < F, A < Root, B < A, C < B, D < C, E < D, F < E);

    let mut world = World::new();
    let id = G::new(Hull(7)).spawn(&mut world);
    assert_eq!(*Root::read_all(&world, id).unwrap().hull, Hull(7));
    assert_eq!(world.archetypes_of(id).unwrap().len(), 8);
}

#[test]
fn archetypes_of_one_name_in_two_modules_are_unrelated() {
    mod toy {
        #[sheaf_ecs::archetype]
        pub struct Vessel {
            pub hull: super::Hull,
        }
    }
    let mut world = World::new();
    let (real, toy) = (vessel().spawn(&mut world), toy::Vessel::new(Hull(1)).spawn(&mut world));
    assert!(!world.has::<toy::Vessel>(real) && world.has::<toy::Vessel>(toy));
}

#[test]
fn an_archetype_may_be_empty() {
    #[archetype]
    struct Thing;
    #[archetype(extends(Thing))]
    struct Crate {
        cargo: Cargo,
    }

    let mut world = World::new();
    Thing::new().spawn(&mut world);
    Crate::new(Cargo("nails".into())).spawn(&mut world);
    world.spawn(());
    assert_eq!(world.query::<&Thing>().count(), 2);
}

#[test]
fn fields_may_be_generic_mixed_tags_or_have_requirements() {
    #[derive(Component)]
    struct Store<T> {
        amount: T,
    }
    #[mixin(Store<u8>)]
    #[derive(Component)]
    #[component(requires(Hull = Hull(3)))]
    struct Locker;
    #[archetype(no_new)]
    struct Depot {
        small: Store<u8>,
        large: Store<u64>,
        #[cfg(false)]
        gone: Missing,
        r#box: Locker,
        shape: Docked,
    }

    let mut world = World::new();
    let (small, large) = (Store { amount: 1 }, Store { amount: 2 });
    let id = Depot { small, large, r#box: Locker::new(9), shape: Docked }.spawn(&mut world);
    let depot = world.open(id).unwrap();
    assert_eq!(depot.read(Depot::BOX).unwrap().amount, 9);
    assert_eq!((depot.read(Depot::LARGE).unwrap().amount, depot.get::<Hull>().unwrap().0), (2, 3));
}
