//! A scene's prefabs, and which entities its instance owns, are part of the world's state.

use sheaf_ecs::checksum::Aspect;
use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;

use super::game::{Cresset, Figurehead, Planking, Trailing, scene};

#[derive(Component, Data, Clone, Debug, PartialEq)]
struct Doubloons(u64);

#[archetype]
struct Strongbox {
    doubloons: Doubloons,
}

#[derive(Relation, Data, Clone, PartialEq, Debug)]
struct Unlocks(u8);

#[derive(Relation, Clone)]
struct Watches;

fn chest(worth: u64) -> Scene {
    scene(&format!("[prefab.chest]\nDoubloons = {worth}"))
}

fn worth(world: &mut World, prefab: &str) -> u64 {
    let chest = world.spawn_prefab(prefab, ()).unwrap();
    world.get::<Doubloons>(chest).unwrap().0
}

fn bytes(world: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.save(&mut bytes).unwrap();
    bytes
}

fn error_of<T>(result: sheaf_ecs::Result<T>) -> String {
    result.err().expect("the call should fail").to_string()
}

/// The prefab that the program defines in code.
fn define(world: &mut World) {
    let planking = Planking { armour: 1, mass: 2.0, cache: 3 };
    let coffer = world.define_prefab("coffer").with((planking, Figurehead(4)));
    coffer.child("lid", Prefab::new().relate(Watches, Prefab::ROOT)).register().unwrap();
}

/// Each gives a world of the same program the state of the first.
const WAYS: &[fn(&mut World) -> World] = &[
    |world| world.snapshot().unwrap().fork(),
    |world| {
        let mut copy = World::new();
        define(&mut copy);
        copy.load(&*bytes(world)).unwrap();
        copy
    },
    |world| {
        let (mut copy, delta) = (World::new(), Feed::new().delta(world).unwrap());
        define(&mut copy);
        Replica::new().apply(&mut copy, &delta).unwrap();
        copy
    },
    #[cfg(feature = "store")]
    |world| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("world.store");
        Store::open(&path, world).unwrap().persist(world).unwrap();
        let mut copy = World::new();
        define(&mut copy);
        Store::open(&path, &mut copy).unwrap();
        copy
    },
];

#[test]
fn a_prefab_travels_whole_with_all_that_it_inherits_from_code() {
    let text = r#"
        [prefab.vault]
        extends = "coffer"
        "$archetype" = "Strongbox"
        Doubloons = 7
        Planking.armour = 9
        Trailing.target = "./key"
        [prefab.vault.child.key]
        Cresset.reach = 5
        Unlocks = { "." = 6 }
        [prefab.bank]
        extends = "vault"
        [entity.quay]
    "#;
    for way in WAYS {
        let mut world = World::new();
        define(&mut world);
        world.spawn_scene(&scene(text)).unwrap();
        world.spawn_scene(&scene("[prefab.mint]\nextends = 'bank'")).unwrap();
        let mut copy = way(&mut world);
        assert_eq!(copy.diff(&world).unwrap().with_scene_instances().to_string(), "");
        assert_eq!(copy.checksum().unwrap(), world.checksum().unwrap());
        for name in ["vault", "bank", "mint"] {
            let vault = copy.spawn_prefab(name, ()).unwrap();
            let [lid, key] = Vec::from_iter(copy.children(vault))[..] else {
                panic!("two children")
            };
            let (planking, figurehead, trailing) =
                copy.get::<(Planking, Figurehead, Trailing)>(vault).unwrap();
            assert_eq!(*planking, Planking { armour: 9, mass: 2.0, cache: 3 });
            assert_eq!((figurehead.0, trailing.target), (4, key));
            assert!(copy.query::<Id<Strongbox>>().contains(vault));
            assert!(copy.is_related::<Watches>(lid, vault) && copy.has::<Cresset>(key));
            assert_eq!(copy.relation::<Unlocks>(key, vault).unwrap(), &Unlocks(6));
        }
    }
}

#[test]
fn a_restore_and_a_load_bring_back_the_prefabs_of_their_level() {
    let mut world = World::new();
    let (before, empty) = (world.snapshot().unwrap(), bytes(&world));
    world.spawn_scene(&chest(10)).unwrap();
    let (first, saved) = (world.snapshot().unwrap(), bytes(&world));
    world.define_prefab("hoard").extends("chest").register().unwrap();
    world.spawn_scene(&chest(99)).unwrap();
    let second = world.snapshot().unwrap();
    let difference = world.diff(first.world()).unwrap();
    assert_eq!(Vec::from_iter(difference.iter().map(|one| one.aspect())), [Aspect::Prefab]);
    assert_ne!(world.checksum().unwrap(), first.world().checksum().unwrap());

    for (snapshot, expected) in [(&first, 10), (&second, 99)] {
        world.restore(snapshot).unwrap();
        assert_eq!(["chest", "hoard"].map(|name| worth(&mut world, name)), [expected; 2]);
    }
    world.restore(&before).unwrap();
    assert!(error_of(world.spawn_prefab("chest", ())).contains("no prefab is named"));
    let message = error_of(world.spawn_prefab("hoard", ()));
    assert!(
        message.contains("\"hoard\" cannot be spawned") && message.contains("chest"),
        "{message}"
    );

    world.load(&*saved).unwrap();
    assert_eq!(["chest", "hoard"].map(|name| worth(&mut world, name)), [10; 2]);
    world.load(&*empty).unwrap();
    assert!(world.prefabs().is_empty());
}

#[test]
fn a_scenes_prefab_hides_one_from_code_only_while_it_is_in_the_state() {
    let mut world = World::new();
    world.define_prefab("chest").with(Doubloons(1)).register().unwrap();
    let before = world.snapshot().unwrap();
    world.spawn_scene(&chest(10)).unwrap();
    let (during, saved) = (world.snapshot().unwrap(), bytes(&world));
    world.restore(&before).unwrap();
    assert_eq!(worth(&mut world, "chest"), 1);

    world.restore(&during).unwrap();
    world.define_prefab("chest").with(Doubloons(2)).replace().unwrap();
    assert_eq!(world.checksum().unwrap(), before.world().checksum().unwrap());
    assert_eq!(worth(&mut world, "chest"), 2);

    let mut late = World::new();
    late.load(&*saved).unwrap();
    late.define_prefab("chest").with(Doubloons(1)).register().unwrap();
    assert_eq!(worth(&mut late, "chest"), 10);
}

#[test]
fn a_program_that_lacks_a_base_keeps_the_prefab_and_says_what_it_needs() {
    let mut world = World::new();
    define(&mut world);
    world.spawn_scene(&scene("[prefab.vault]\nextends = 'coffer'")).unwrap();
    let mut other = World::new();
    other.load(&*bytes(&world)).unwrap();
    assert_eq!(bytes(&other), bytes(&world));
    let message = error_of(other.spawn_prefab("vault", ()));
    assert!(message.contains("`Figurehead`") && message.contains("\"coffer\""), "{message}");

    define(&mut other);
    let vault = other.spawn_prefab("vault", ()).unwrap();
    assert_eq!(other.get::<Figurehead>(vault).unwrap().0, 4);
}

#[test]
fn a_loaded_prefab_follows_the_evolution_of_its_types() {
    #[derive(Component, Data, Clone)]
    #[data(name = "Ballast")]
    struct Old {
        tonnes: u8,
    }
    #[derive(Component, Data, Clone, Debug, PartialEq)]
    #[data(name = "Ballast")]
    struct New {
        #[data(default = 2)]
        bags: u8,
        #[data(alias = "tonnes")]
        mass: u32,
    }

    let mut world = World::new();
    world.register::<Old>().unwrap();
    world.spawn_scene(&scene("prefab.barge.Ballast.tonnes = 5")).unwrap();
    let mut later = World::new();
    later.register::<New>().unwrap();
    later.load(&*bytes(&world)).unwrap();
    let barge = later.spawn_prefab("barge", ()).unwrap();
    assert_eq!(later.get::<New>(barge).unwrap(), &New { bags: 2, mass: 5 });
}

#[test]
fn a_replica_follows_the_sources_prefabs_and_keeps_its_own() {
    let (mut source, mut copy) = (World::new(), World::new());
    let (mut feed, mut replica) = (Feed::new(), Replica::new());
    copy.spawn_scene(&scene("prefab.purse.Doubloons = 3")).unwrap();
    let before = source.snapshot().unwrap();
    let mut follow = |source: &World, copy: &mut World| {
        let delta = feed.delta(source).unwrap();
        replica.apply(copy, &delta).unwrap();
        delta.len()
    };
    for expected in [10, 99] {
        source.spawn_scene(&chest(expected)).unwrap();
        follow(&source, &mut copy);
        assert_eq!(copy.prefab("chest").unwrap().get(), Some(&Doubloons(expected)));
        assert!(follow(&source, &mut copy) < 50);
    }
    source.restore(&before).unwrap();
    follow(&source, &mut copy);
    assert!(copy.prefabs().keys().eq(["purse"]));
}

#[test]
fn what_a_feed_or_a_save_leaves_out_is_left_out_of_prefabs_too() {
    let mut world = World::new();
    world.spawn_scene(&scene("[prefab.chest]\nDoubloons = 7\nCresset.reach = 1")).unwrap();
    let follow = |mut feed: Feed| {
        let mut copy = World::new();
        Replica::new().apply(&mut copy, &feed.delta(&world).unwrap()).unwrap();
        copy.prefab("chest").map(|chest| chest.components())
    };
    assert_eq!(follow(Feed::builder().without::<Doubloons>().build()).unwrap(), ["Cresset"]);
    assert_eq!(follow(Feed::builder().only::<Cresset>().build()), None);

    let (mut save, mut copy) = (Vec::new(), World::new());
    world.saver().without::<Doubloons>().save(&mut save).unwrap();
    copy.load(&*save).unwrap();
    assert_eq!(copy.prefab("chest").unwrap().components(), ["Cresset"]);
    assert_eq!(World::new().merge(&*save).unwrap().report().dropped(), ["prefab \"chest\""]);
}

#[test]
fn a_save_of_format_1_leaves_the_prefabs_as_they_are() {
    let mut world = World::new();
    world.spawn_scene(&chest(10)).unwrap();
    let old = include_bytes!("../saves/formats/specimen.sheaf");
    world.loader().keep_unknown().registered_only().load(&old[..]).unwrap();
    assert_eq!(worth(&mut world, "chest"), 10);
}

const ROCK: &str = "[entity.rock]\nDoubloons = 1\n";

/// A level that was spawned and then undone, and a stranger that has the id of its rock.
fn undone_levels() -> impl Iterator<Item = (World, sheaf_ecs::scene::SceneInstance, Entity)> {
    [(false, false), (false, true), (true, false)].into_iter().map(|(loads, is_scene)| {
        let mut world = World::new();
        let (start, saved) = (world.snapshot().unwrap(), bytes(&world));
        let level = world.spawn_scene(&scene(ROCK)).unwrap();
        match loads {
            true => drop(world.load(&*saved).unwrap()),
            false => world.restore(&start).unwrap(),
        }
        let stranger = match is_scene {
            true => {
                world.spawn_scene(&scene(&ROCK.replace('1', "900"))).unwrap().get("rock").unwrap()
            }
            false => world.spawn(Doubloons(900)),
        };
        assert!(level.get("rock") == Some(stranger) && !level.owns(&world, stranger));
        (world, level, stranger)
    })
}

#[test]
fn an_instance_does_not_take_a_stranger_for_its_own() {
    for (mut world, level, stranger) in undone_levels() {
        world.despawn_scene(level).unwrap();
        assert!(world.contains(stranger));
    }
    for (mut world, mut level, stranger) in undone_levels() {
        world.reload_scene(&mut level, &scene(&ROCK.replace('1', "2"))).unwrap();
        let rock = level.get("rock").unwrap();
        assert_eq!([stranger, rock].map(|one| world.get::<Doubloons>(one).unwrap().0), [900, 2]);
        assert!(level.owns(&world, rock));
    }
    for (mut world, mut level, stranger) in undone_levels() {
        world.reload_scene(&mut level, &scene("")).unwrap();
        assert!(world.contains(stranger));
    }
    for (world, mut level, _) in undone_levels() {
        assert!(!world.scene_writer().update(&mut level).unwrap().text().contains("900"));
    }
}

#[test]
fn an_instance_owns_what_it_did_at_the_moment_that_is_restored() {
    let mut world = World::new();
    let start = world.snapshot().unwrap();
    let mut level = world.spawn_scene(&scene(ROCK)).unwrap();
    let with_rock = world.snapshot().unwrap();
    world.reload_scene(&mut level, &scene(&format!("{ROCK}[entity.buoy]"))).unwrap();
    let rock = level.get("rock").unwrap();
    let copy = world.clone_entity_in(&mut level, rock).unwrap();
    let all = [rock, level.get("buoy").unwrap(), copy];
    let whole = world.snapshot().unwrap();

    for (snapshot, owned) in [(&start, 0), (&with_rock, 1), (&whole, 3)] {
        world.restore(snapshot).unwrap();
        world.spawn_batch([(); 3]);
        assert_eq!(all.iter().filter(|entity| level.owns(&world, *entity)).count(), owned);
    }
    world.despawn_scene(level).unwrap();
    assert_eq!(world.len(), 3);
}

#[test]
fn ownership_counts_in_the_checksum_until_the_entities_are_gone() {
    let (mut spawned, mut by_hand) = (World::new(), World::new());
    spawned.spawn_scene(&scene(ROCK)).unwrap();
    by_hand.spawn(Doubloons(1));
    assert_ne!(spawned.checksum().unwrap(), by_hand.checksum().unwrap());
    assert_eq!(
        spawned.diff(&by_hand).unwrap().with_scene_instances().first().unwrap().aspect(),
        Aspect::Scene
    );
    spawned.clear();
    by_hand.clear();
    assert_eq!(spawned.checksum().unwrap(), by_hand.checksum().unwrap());
}

#[test]
fn an_instance_finds_its_entities_in_a_save_of_an_earlier_version_of_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("level.toml");
    let start = |text: &str| {
        std::fs::write(&path, text).unwrap();
        let mut world = World::new();
        let level = world.spawn_scene(&Scene::from_path(&path).unwrap()).unwrap();
        (world, level)
    };
    let (earlier, _) = start(ROCK);
    let (mut world, level) = start(&ROCK.replace('1', "2"));
    world.load(&*bytes(&earlier)).unwrap();
    assert!(level.owns(&world, level.get("rock").unwrap()));

    // A peer that was sent the text agrees with one that read the file.
    let mut peer = World::new();
    peer.spawn_scene(&scene(&format!("# A comment.\n{ROCK}"))).unwrap();
    assert_eq!(peer.checksum().unwrap(), earlier.checksum().unwrap());
}

#[test]
fn a_scene_of_transient_entities_and_prefabs_adds_nothing_to_the_state() {
    let mut world = World::new();
    let before = world.snapshot().unwrap();
    let text = "[prefab.spark]\nTransient = {}\n[entity.cursor]\nprefab = 'spark'\nDoubloons = 1";
    let mut screen = world.spawn_scene(&scene(text)).unwrap();
    assert_eq!(world.checksum().unwrap(), before.world().checksum().unwrap());

    world.restore(&before).unwrap();
    let cursor = screen.get("cursor").unwrap();
    world.reload_scene(&mut screen, &scene(&text.replace('1', "2"))).unwrap();
    assert!(screen.owns(&world, cursor) && world.get::<Doubloons>(cursor).unwrap().0 == 2);
    world.despawn_scene(screen).unwrap();
    assert!(!world.contains(cursor) && world.spawn_prefab("spark", ()).unwrap().is_transient());
}

#[test]
fn a_prefab_keeps_its_transient_components_and_children() {
    #[derive(Component, Data, Clone)]
    #[component(transient)]
    struct Gleam(u8);

    for way in WAYS {
        let mut world = World::new();
        world.spawn_scene(&scene("[prefab.chest]\nGleam = 3\nchild.spark.Transient = {}")).unwrap();
        let mut copy = way(&mut world);
        let chest = copy.spawn_prefab("chest", ()).unwrap();
        assert_eq!(copy.get::<Gleam>(chest).unwrap().0, 3);
        assert!(copy.children(chest).next().unwrap().is_transient());
    }
}

#[test]
fn any_change_to_the_records_of_a_save_is_refused_or_harmless() {
    let mut world = World::new();
    define(&mut world);
    let text = "[prefab.vault]\nextends = 'coffer'\nDoubloons = 1\nchild.key.Unlocks = { '.' = 6 }";
    world.spawn_scene(&scene(&format!("{text}\n{ROCK}"))).unwrap();
    let save = bytes(&world);

    // A frame is its kind, its length, its payload and a checksum of all but the earlier checksums.
    let mut frames = Vec::new();
    let mut start = 12;
    while start < save.len() {
        let length = u32::from_le_bytes(save[start + 1..start + 5].try_into().unwrap()) as usize;
        frames.push(start..start + 5 + length);
        start += 9 + length;
    }
    let records = frames.iter().filter(|frame| save[frame.start] == 13);
    let mut loaded = 0;
    for (position, change) in
        records.flat_map(|frame| frame.start + 5..frame.end).zip([1, 0x80, 2].iter().cycle())
    {
        let mut forged = save.clone();
        forged[position] ^= change;
        let mut crc = crc32fast::Hasher::new();
        crc.update(&forged[..12]);
        for frame in &frames {
            crc.update(&forged[frame.clone()]);
            forged[frame.end..][..4].copy_from_slice(&crc.clone().finalize().to_le_bytes());
        }
        let mut copy = World::new();
        define(&mut copy);
        if copy.load(&*forged).is_ok() {
            loaded += 1;
            copy.prefabs().keys().for_each(|name| _ = copy.spawn_prefab(name, ()));
            copy.diff(&world).ok();
            copy.save(Vec::new()).ok();
        }
    }
    assert!(loaded > 0, "the checksums were not mended");
}

#[test]
fn an_instance_owns_an_entity_that_has_joined_it_only_while_that_is_not_undone() {
    type Join = fn(&World, &mut sheaf_ecs::scene::SceneInstance, Entity);
    let ways: [Join; 2] = [
        |world, level, cargo| world.rename_in(level, cargo, "crate").unwrap(),
        |world, level, cargo| _ = world.scene_writer().entities([cargo]).update(level).unwrap(),
    ];
    for (join, is_loaded) in ways.into_iter().flat_map(|join| [(join, false), (join, true)]) {
        let mut world = World::new();
        let mut level = world.spawn_scene(&scene("[entity.dock]")).unwrap();
        let save = bytes(&world);
        let before = world.snapshot().unwrap();
        let cargo = world.spawn(Doubloons(1));
        let spawned = world.snapshot().unwrap();
        join(&world, &mut level, cargo);
        let joined = world.snapshot().unwrap();
        world.restore(&spawned).unwrap();
        assert!(level.owns(&world, cargo));

        match is_loaded {
            true => _ = world.load(&*save).unwrap(),
            false => world.restore(&before).unwrap(),
        }
        let player = world.spawn(Doubloons(9));
        assert!(player == cargo && !level.owns(&world, player));
        world.restore(&joined).unwrap();
        assert!(level.owns(&world, cargo));

        world.restore(&before).unwrap();
        let player = world.spawn(Doubloons(9));
        world.despawn_scene(level).unwrap();
        assert_eq!(world.query::<Entity>().single().unwrap(), player);
    }
}

#[test]
fn a_jump_into_another_timeline_does_not_hand_an_instance_a_stranger() {
    for is_loaded in [false, true] {
        let mut world = World::new();
        let mut level = world.spawn_scene(&scene("[entity.dock]")).unwrap();
        let moment = |world: &mut World| (world.snapshot().unwrap(), bytes(world));
        let jump = |world: &mut World, (snapshot, save): &(Snapshot, Vec<u8>)| match is_loaded {
            true => _ = world.load(&**save).unwrap(),
            false => world.restore(snapshot).unwrap(),
        };
        let start = moment(&mut world);
        let player = world.spawn(Doubloons(9));
        let played = moment(&mut world);

        jump(&mut world, &start);
        let cargo = world.spawn(Doubloons(1));
        world.rename_in(&mut level, cargo, "crate").unwrap();
        let edited = moment(&mut world);
        jump(&mut world, &played);
        assert!(player == cargo && !level.owns(&world, player));

        jump(&mut world, &edited);
        assert!(level.owns(&world, cargo));
        let outcome = world.snapshot().unwrap().fork().snapshot().unwrap();
        world.restore(&outcome).unwrap();
        assert!(level.owns(&world, cargo));

        jump(&mut world, &played);
        world.despawn_scene(level).unwrap();
        assert_eq!(world.query::<Entity>().single().unwrap(), player);
    }
}
