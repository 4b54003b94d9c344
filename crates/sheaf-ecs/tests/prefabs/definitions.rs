//! Registering, extending, replacing and listing prefabs.

use sheaf_ecs::Error;
use sheaf_ecs::prefab::PrefabProblem;

use super::*;

fn problem(error: &Error) -> &PrefabProblem {
    let Error::InvalidPrefab(invalid) = error else { panic!("{error}") };
    invalid.problem()
}

#[test]
fn values_come_from_the_base_then_the_derived_then_the_overrides() {
    let mut world = World::new();
    let base = (Hull(1), Cargo(vec![1]), Note("base".into()));
    world.define_prefab("base").with(base).register().unwrap();
    let derived = world.define_prefab("derived").with((Hull(2), Cargo(vec![2])));
    derived.extends("base").register().unwrap();
    let ship = world.spawn_prefab("derived", (Hull(3), Hostile)).unwrap();
    let (hull, cargo, note, _) = world.get::<(Hull, Cargo, Note, Hostile)>(ship).unwrap();
    assert_eq!((hull.0, &cargo.0[..], &*note.0), (3, &[2][..], "base"));
}

#[test]
fn a_derived_prefab_edits_the_child_of_the_same_name() {
    let mut world = armoury();
    let fore = Prefab::from(Hull(9)).child("muzzle", Hostile);
    let refit = world.define_prefab("refit").extends("ship").child("mast", Hull(2));
    refit.child("fore", fore).register().unwrap();
    let ship = world.spawn_prefab("refit", ()).unwrap();
    let [fore, muzzle, aft, _, mast] = descendants(&world, ship);
    assert_eq!([fore, aft, mast].map(|part| hull(&world, part)), [9, 6, 2]);
    assert!(world.has::<Hostile>(muzzle) && aim(&world, muzzle) == fore);
}

#[test]
fn a_child_that_is_inherited_along_two_paths_appears_once() {
    let mut world = armoury();
    world.define_prefab("left").extends("ship").with(Hull(1)).register().unwrap();
    world.define_prefab("right").extends("ship").with(Hull(2)).register().unwrap();
    world.define_prefab("both").extends("left").extends("right").register().unwrap();
    let ship = world.spawn_prefab("both", ()).unwrap();
    assert_is_ship(&world, ship);
    assert_eq!(hull(&world, ship), 2);
}

#[test]
fn each_mistake_is_named_and_changes_nothing() {
    #[derive(Relation)]
    struct Tows;
    let new = Prefab::new;
    let ring = new().child("a", ()).relate(ChildOf, Prefab::part("a"));
    let mistakes = [
        ("", new(), "its name is empty"),
        ("ship", new(), "the name is taken"),
        ("x", new().extends("shp"), "needs \"shp\", which is not a prefab"),
        ("x", new().child("a", new().extends("gnu")), "needs \"gnu\""),
        ("x", new().extends("x"), "it needs itself: x -> x"),
        ("x", new().child("a", new().extends("x")), "it needs itself: x -> x"),
        ("x", new().child("a", Fuel(1)), "`Fuel` is not `Clone`"),
        ("x", new().relate(Tows, Prefab::ROOT), "`Tows` is not `Clone`"),
        ("x", new().child("a/b", ()), "a child is named \"a/b\""),
        ("x", new().child("", ()), "a child is named \"\""),
        ("x", new().child("a", ()).child("a", ()), "two siblings are named \"a\""),
        ("x", new().with(Aim(Prefab::part("a"))), "`Aim` refers to the part \"a\""),
        ("x", new().relate(Follows, Prefab::part("b")), "`Follows` refers to the part \"b\""),
        ("x", new().relate(Follows, Prefab::ROOT), "its `Follows` links form a cycle"),
        ("x", ring, "its `ChildOf` links form a cycle"),
    ];
    let mut world = armoury();
    let components = world.component_types().len();
    for (name, prefab, expected) in mistakes {
        let error = world.register_prefabs([("fine", Hostile.into()), (name, prefab)]).unwrap_err();
        let message = error.to_string();
        assert!(message.contains(expected) && message.contains("help: "), "{message}");
        assert!(world.prefabs().keys().eq(["gun", "ship"]));
        assert_eq!(world.component_types().len(), components);
    }
}

#[test]
fn prefabs_registered_together_may_come_in_any_order_but_not_in_a_cycle() {
    let mut world = World::new();
    let extends = |base| Prefab::new().extends(base);
    let ring = [("c", extends("a")), ("a", extends("b")), ("b", extends("c")), ("0", extends("a"))];
    let error = world.register_prefabs(ring).unwrap_err();
    assert!(error.to_string().contains("itself: a -> b -> c -> a\n"), "{error}");
    world.register_prefabs([("a", extends("b")), ("b", Hull(4).into())]).unwrap();
    assert_eq!(world.prefab("a").unwrap().get(), Some(&Hull(4)));
}

#[test]
fn replacing_reaches_derived_prefabs_but_not_instances() {
    let mut world = armoury();
    let old = world.spawn_prefab("ship", ()).unwrap();
    let staged = world.commands().spawn_prefab("ship", ()).unwrap();
    world.define_prefab("gun").with(Hull(7)).child("muzzle", ()).replace().unwrap();
    let new = world.spawn_prefab("ship", ()).unwrap();
    world.flush().unwrap();
    let [fore, _, aft, _] = descendants(&world, new);
    assert_eq!([fore, aft].map(|gun| hull(&world, gun)), [7, 6]);
    assert!(!world.has::<Aim>(fore));
    assert_is_ship(&world, old);
    assert_is_ship(&world, staged);
}

#[test]
fn a_replacement_that_breaks_another_prefab_is_refused() {
    let mut world = armoury();
    let error = world.define_prefab("gun").replace().unwrap_err();
    assert!(matches!(problem(&error), PrefabProblem::NoSuchPart { .. }), "{error}");
    let error = world.define_prefab("gun").extends("ship").replace().unwrap_err();
    assert!(matches!(problem(&error), PrefabProblem::Cycle { chain, .. } if chain.len() == 3));
    let ship = world.spawn_prefab("ship", ()).unwrap();
    assert_is_ship(&world, ship);
}

#[test]
fn deep_chains_need_no_deep_stack() {
    let work = || {
        let mut world = World::new();
        let link = |n: u32| (format!("{n:05}"), Prefab::new().extends(format!("{:05}", n + 1)));
        let last = ("20000".to_owned(), Hull(1).into());
        world.register_prefabs((0..20_000).map(link).chain([last])).unwrap();
        world.define_prefab("20000").with(Hull(2)).replace().unwrap();
        assert_eq!(world.prefab("00000").unwrap().get(), Some(&Hull(2)));

        let rope = (0..2000).fold(Prefab::new(), |rope, _| Prefab::new().child("next", rope));
        world.register_prefabs([("rope", rope)]).unwrap();
        let root = world.spawn_prefab("rope", ()).unwrap();
        assert_eq!(world.ancestors(world.descendants(root).last().unwrap()).count(), 2000);
    };
    std::thread::Builder::new().stack_size(192 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn prefabs_are_listed_with_what_they_inherit_and_are_not_entities() {
    let world = armoury();
    assert!(world.is_empty() && world.query::<&Hull>().iter().next().is_none());
    assert!(world.prefab("boat").is_none());
    let ship = &world.prefabs()["ship"];
    assert_eq!((ship.name(), ship.components()), ("ship", vec!["Aim".into(), "Hull".into()]));
    assert_eq!(ship.get::<Cargo>(), None);
    let describe = |gun: sheaf_ecs::prefab::PrefabInfo| {
        (gun.name().to_owned(), gun.get::<Hull>().unwrap().0, gun.children().count())
    };
    assert!(ship.children().map(describe).eq([("fore".into(), 5, 1), ("aft".into(), 6, 1)]));
}
