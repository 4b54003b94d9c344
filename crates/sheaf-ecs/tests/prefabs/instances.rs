//! What an instance gets.

use std::sync::Mutex;

use sheaf_ecs::Error;

use super::*;

#[test]
fn an_unknown_name_is_an_error_at_once() {
    let mut world = armoury();
    let errors = [
        world.spawn_prefab("boat", ()).unwrap_err(),
        world.spawn_prefab_batch("boat", [()]).unwrap_err(),
        world.commands().spawn_prefab("boat", ()).unwrap_err(),
        world.commands().spawn_prefab_batch("boat", [()]).unwrap_err(),
    ];
    assert!(
        errors.iter().all(|e| matches!(e, Error::NoSuchPrefab { name, .. } if &**name == "boat"))
    );
    assert!(world.flush().unwrap().is_empty() && world.is_empty());
}

#[test]
fn instances_own_their_values() {
    let mut world = World::new();
    world.define_prefab("crate").with(Cargo(vec![1])).register().unwrap();
    let first = world.spawn_prefab("crate", ()).unwrap();
    world.get_mut::<Cargo>(first).unwrap().0.push(2);
    let second = world.spawn_prefab("crate", ()).unwrap();
    assert_eq!(world.get::<Cargo>(second).unwrap().0, [1]);
}

#[test]
fn a_child_that_is_a_prefab_with_children_gives_each_once() {
    let mut world = armoury();
    let ships = [(); 2].map(|()| world.spawn_prefab("ship", ()).unwrap());
    assert_eq!(world.len(), 10);
    ships.into_iter().for_each(|ship| assert_is_ship(&world, ship));
    world.despawn(ships[0]).unwrap();
    assert_eq!(world.len(), 5);
}

#[test]
fn nested_fields_links_and_payloads_point_within_each_instance() {
    let mut world = World::new();
    let harbour = world.spawn(());
    let (tank, pump) = (Prefab::part("tank"), Prefab::part("pump"));
    let wiring = Wiring(vec![(0, Some(pump)), (1, Some(harbour)), (2, Some(Entity::DANGLING))]);
    let rig = world.define_prefab("rig").with(wiring).relate(Follows, harbour);
    let feeder = Prefab::new().relate(Feeds { via: pump }, Prefab::ROOT).relate(Follows, pump);
    rig.child("tank", feeder).child("pump", Aim(tank)).register().unwrap();
    for rig in world.spawn_prefab_batch("rig", [(); 2]).unwrap() {
        let [tank, pump] = descendants(&world, rig);
        let wired = world.get::<Wiring>(rig).unwrap().0.iter().map(|(_, to)| to.unwrap());
        assert!(wired.eq([pump, harbour, Entity::DANGLING]));
        assert_eq!(world.relation::<Feeds>(tank, rig).unwrap().via, pump);
        assert_eq!([rig, tank].map(|e| world.target::<Follows>(e)), [Some(harbour), Some(pump)]);
        assert_eq!(aim(&world, pump), tank);
    }
}

#[test]
fn an_override_takes_the_place_of_a_reference() {
    let mut world = armoury();
    let target = world.spawn(());
    let ship = world.spawn_prefab("ship", Aim(target)).unwrap();
    assert_eq!(aim(&world, ship), target);
}

#[test]
fn a_link_to_a_dead_entity_fails_the_spawn_unless_it_is_overridden() {
    let mut world = World::new();
    let (old, new) = (world.spawn(()), world.spawn(()));
    world.define_prefab("escort").relate(Follows, old).child("a", ()).register().unwrap();
    world.define_prefab("loyal").extends("escort").relate(Follows, new).register().unwrap();
    world.despawn(old).unwrap();
    let error = world.spawn_prefab("escort", ()).unwrap_err();
    assert!(matches!(error, Error::NoSuchEntity { entity, .. } if entity == old));
    let staged = world.commands().spawn_prefab("escort", ()).unwrap();
    world.commands().insert(staged, Hostile);
    let report = world.flush().unwrap();
    assert!(report.skipped().iter().map(|skipped| skipped.entity()).eq([Some(old), Some(staged)]));
    assert_eq!(world.len(), 1);
    let loyal = world.spawn_prefab("loyal", ()).unwrap();
    assert_eq!(world.target::<Follows>(loyal), Some(new));
}

type Path = fn(&mut World, &str) -> Entity;

/// Every way to make an entity from a prefab.
const PATHS: [Path; 5] = [
    |world, name| world.spawn_prefab(name, ()).unwrap(),
    |world, name| world.spawn_prefab_batch(name, [(); 3]).unwrap().next_back().unwrap(),
    |world, name| {
        let root = world.commands().spawn_prefab(name, ()).unwrap();
        world.flush().map(|_| root).unwrap()
    },
    |world, name| {
        let original = world.spawn_prefab(name, ()).unwrap();
        world.clone_entity(original).unwrap()
    },
    |world, name| {
        let original = world.commands().spawn_prefab(name, ()).unwrap();
        let copy = world.commands().clone_entity(original);
        world.flush().map(|_| copy).unwrap()
    },
];

/// Runs `check` on each entity that gets `bundle`, as a root and as a child, along every path.
fn on_every_path<B: Bundle + Clone>(
    bundle: B,
    set_up: impl Fn(&mut World),
    check: impl Fn(&World, Entity, Tick),
) {
    for (path, name) in PATHS.iter().flat_map(|path| [(path, "plain"), (path, "tree")]) {
        let mut world = World::new();
        world.define_prefab("plain").with(bundle.clone()).register().unwrap();
        let tree = world.define_prefab("tree").extends("plain");
        tree.child("a", bundle.clone()).register().unwrap();
        set_up(&mut world);
        let before = world.tick();
        let root = path(&mut world, name);
        assert_eq!(world.children(root).len(), usize::from(name == "tree"));
        world.children(root).chain([root]).for_each(|entity| check(&world, entity, before));
    }
}

fn is_added<C: Component>(world: &World, entity: Entity, since: Tick) -> bool
where
    Added<C>: sheaf_ecs::Filter,
{
    world.query::<Entity>().filter::<Added<C>>().since(since).iter().any(|e| e == entity)
}

#[test]
fn every_storage_kind_gets_its_value_and_its_ticks() {
    let position = Position { x: 1.5, y: 7 };
    let check_tables = |world: &World, entity, before| {
        assert_eq!((hull(world, entity), *world.get::<Position>(entity).unwrap()), (3, position));
        assert!(world.has::<Hostile>(entity));
        assert!(is_added::<Hull>(world, entity, before));
        assert!(is_added::<Position>(world, entity, before));
        assert!(!is_added::<Hull>(world, entity, world.tick()));
    };
    on_every_path((Hull(3), position, Hostile), |_| {}, check_tables);
    let with_sparse = (Hull(3), position, Hostile, Note("hello".into()));
    on_every_path(
        with_sparse,
        |_| {},
        |world, entity, before| {
            check_tables(world, entity, before);
            assert_eq!(world.get::<Note>(entity).unwrap().0, "hello");
            assert!(is_added::<Note>(world, entity, before));
        },
    );
}

#[test]
fn requirements_fill_only_what_the_prefab_lacks() {
    #[derive(Component, Clone)]
    #[component(requires(Hull = Hull(1), Position))]
    struct Sail;
    on_every_path(
        (Sail, Hull(8)),
        |_| {},
        |world, entity, before| {
            assert_eq!(hull(world, entity), 8);
            assert!(is_added::<Position>(world, entity, before));
        },
    );
}

#[test]
fn every_entity_joins_the_state_on_top_unless_it_opts_out() {
    let battle = |world: &mut World| world.push_state::<Battle>().unwrap();
    on_every_path(Hull(1), battle, |world, entity, _| assert!(world.has::<Battle>(entity)));
    on_every_path(Stateless, battle, |world, entity, _| assert!(!world.has::<Battle>(entity)));
}

#[test]
fn the_children_of_a_stateless_entity_outlive_the_state_with_it() {
    let mut world = armoury();
    world.push_state::<Battle>().unwrap();
    let ship = world.spawn_prefab("ship", Stateless).unwrap();
    world.pop_state().unwrap();
    assert_is_ship(&world, ship);
}

#[test]
fn observers_run_on_every_path_and_their_commands_apply() {
    let observe = |world: &mut World| {
        world.on_add::<Hull>(|entity, _, commands| commands.insert(entity, Hostile));
    };
    on_every_path(Hull(1), observe, |world, entity, _| assert!(world.has::<Hostile>(entity)));
}

#[test]
fn observers_run_parents_first_and_see_the_whole_tree() {
    let mut world = armoury();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    world.on_add::<Hull>(move |entity, world, _| {
        assert!(world.contains(aim(world, entity)));
        log.lock().unwrap().push((hull(world, entity), world.descendants(entity).count()));
    });
    let ship = world.spawn_prefab("ship", ()).unwrap();
    world.clone_entity(ship).unwrap();
    assert_eq!(*seen.lock().unwrap(), [(30, 4), (5, 1), (6, 1)].repeat(2));
}

#[test]
fn a_clone_that_panics_leaves_no_part_of_the_tree() {
    let mut world = World::new();
    let (fragile, budget) = Fragile::with_budget(2);
    world.define_prefab("cup").with(fragile).register().unwrap();
    let cup = || Prefab::new().extends("cup");
    world
        .define_prefab("set")
        .extends("cup")
        .child("a", cup())
        .child("b", cup())
        .register()
        .unwrap();
    assert!(panics(|| world.spawn_prefab("set", ())));
    assert_eq!((world.len(), Arc::strong_count(&budget)), (0, 2));
    budget.store(5, Relaxed);
    let set = world.spawn_prefab("set", ()).unwrap();
    assert!(set.index() < 3 && panics(|| world.clone_entity(set)));
    assert_eq!((world.len(), Arc::strong_count(&budget)), (3, 5));
    drop(world);
    assert_eq!(Arc::strong_count(&budget), 1);
}

#[test]
fn every_path_keeps_archetype_membership() {
    #[archetype]
    #[derive(Clone)]
    struct Vessel {
        hull: Hull,
    }
    on_every_path(
        Vessel { hull: Hull(1) },
        |_| {},
        |world, entity, _| {
            assert_eq!(world.archetypes_of(entity).unwrap(), ["Vessel"]);
        },
    );
}

#[test]
fn an_override_can_point_to_a_part_of_its_own_instance() {
    let mut world = armoury();
    let wiring = Wiring(vec![(0, Some(Prefab::ROOT)), (1, Some(Entity::DANGLING))]);
    let overrides = (Aim(Prefab::part("fore/muzzle")), wiring);
    let mut ships = vec![world.spawn_prefab("ship", overrides.clone()).unwrap()];
    ships.extend(world.spawn_prefab_batch("ship", vec![overrides.clone(); 2]).unwrap());
    ships.push(world.commands().spawn_prefab("ship", overrides).unwrap());
    world.flush().unwrap();
    for ship in ships {
        let [_, fore_muzzle, _, _] = descendants(&world, ship);
        assert_eq!(aim(&world, ship), fore_muzzle);
        let wiring = &world.get::<Wiring>(ship).unwrap().0;
        assert_eq!(*wiring, [(0, Some(ship)), (1, Some(Entity::DANGLING))]);
    }
}

#[test]
fn an_override_that_names_no_part_fails_the_spawn() {
    let mut world = armoury();
    let error = world.spawn_prefab("ship", Aim(Prefab::part("muzzle"))).unwrap_err();
    assert!(matches!(error, Error::NoSuchPart { path, .. } if &*path == "muzzle"));
    assert!(world.is_empty());

    world.on_add::<Hull>(|entity, _, commands| commands.insert(entity, Hostile));
    let aims = ["muzzle", "mast"].map(|part| Aim(Prefab::part(part)));
    assert!(world.spawn_prefab_batch("gun", aims).is_err());
    assert_eq!((world.len(), world.query::<&Hostile>().count()), (2, 1));
}

#[test]
fn the_overrides_of_a_prefab_of_one_entity_can_point_at_it() {
    #[derive(Bundle)]
    struct Wired {
        wiring: Option<Wiring>,
    }

    let mut world = World::new();
    world.define_prefab("mine").with(Hull(1)).register().unwrap();
    let other = world.spawn(());
    let aims = || [other, other, Prefab::ROOT, other, Prefab::ROOT].map(Aim);
    let mut mines = Vec::from_iter(world.spawn_prefab_batch("mine", aims()).unwrap());
    mines.extend(world.commands().spawn_prefab_batch("mine", aims()).unwrap());
    world.flush().unwrap();
    for (mine, aim) in mines.iter().zip(aims().iter().cycle()) {
        let wanted = if aim.0 == other { other } else { *mine };
        assert_eq!(world.get::<(Aim, Hull)>(mine).unwrap(), (&Aim(wanted), &Hull(1)));
    }
    assert_eq!(mines.len(), 10);

    let wired = || (Hostile, Wired { wiring: Some(Wiring(vec![(1, Some(Prefab::ROOT))])) });
    let at_once = world.spawn_prefab("mine", wired()).unwrap();
    let staged = world.commands().spawn_prefab("mine", wired()).unwrap();
    world.flush().unwrap();
    for mine in [at_once, staged] {
        assert_eq!(world.get::<Wiring>(mine).unwrap().0, [(1, Some(mine))]);
    }
    assert!(world.spawn_prefab("mine", Aim(Prefab::part("fuse"))).is_err());
}
