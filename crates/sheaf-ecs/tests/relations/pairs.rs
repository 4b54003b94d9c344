//! One-to-one and symmetric relations.

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

use super::{list, world_of};

#[derive(Relation, Data, Clone, Default)]
#[relation(one_to_one)]
struct Possesses;

#[derive(Relation, Data, Clone, Debug, Default, PartialEq)]
#[relation(symmetric)]
struct Allied {
    since: u32,
}

#[test]
fn a_one_to_one_link_replaces_the_old_at_both_ends() {
    let (mut world, [ann, bob, tank, jeep]) = world_of();
    world.relate(ann, Possesses, tank).unwrap();
    world.relate(bob, Possesses, jeep).unwrap();
    world.relate(ann, Possesses, jeep).unwrap();
    let links = world.relations::<Possesses>().iter().map(|(source, _, target)| (source, target));
    assert!(links.eq([(ann, jeep)]));
}

#[test]
fn a_transient_source_never_displaces_a_simulated_one() {
    let (mut world, [ann, tank]) = world_of();
    world.relate(ann, Possesses, tank).unwrap();
    let camera = world.spawn(Transient);
    world.relate(camera, Possesses, tank).unwrap();
    assert_eq!(list(world.sources::<Possesses>(tank)), [ann, camera]);
}

#[test]
fn a_clone_takes_no_target_from_its_original() {
    let (mut world, [ann, tank]) = world_of();
    let squire = world.spawn_child(ann, ()).unwrap();
    world.relate(ann, Possesses, tank).unwrap();
    world.relate(squire, Possesses, ann).unwrap();
    world.relate(ann, Allied { since: 3 }, tank).unwrap();

    let twin = world.clone_entity(ann).unwrap();
    assert_eq!(list(world.sources::<Possesses>(tank)), [ann]);
    assert_eq!(list(world.sources::<Possesses>(twin)), list(world.children(twin)));
    assert_eq!(list(world.targets::<Allied>(tank)), [ann, twin]);
}

#[test]
fn a_symmetric_link_holds_both_ways_with_one_payload() {
    let (mut world, [red, blue, green]) = world_of();
    world.relate(red, Allied { since: 1 }, blue).unwrap();
    world.relate(green, Allied { since: 2 }, red).unwrap();
    assert_eq!(list(world.targets::<Allied>(red)), [blue, green]);
    assert_eq!(list(world.sources::<Allied>(red)), [blue, green]);
    assert_eq!(world.relation_values("Allied").unwrap().len(), 2);

    world.relation_mut::<Allied>(blue, red).unwrap().since = 7;
    assert_eq!(world.relation::<Allied>(red, blue).unwrap().since, 7);
    let mut attempt = world.transaction();
    attempt.relation_mut::<Allied>(red, blue).unwrap().since = 8;
    attempt.relation_mut::<Allied>(blue, red).unwrap().since = 9;
    attempt.rollback();
    assert_eq!(world.unrelate::<Allied>(blue, red).unwrap(), Some(Allied { since: 7 }));
    assert_eq!(list(world.targets::<Allied>(red)), [green]);
}

#[test]
fn a_symmetric_link_cannot_cross_the_boundary_of_the_state() {
    let (mut world, [ship]) = world_of();
    let spark = world.spawn(Transient);
    let refused = world.relate(spark, Allied::default(), ship);
    assert!(matches!(refused, Err(Error::SymmetricAcrossState { .. })));

    world.register_prefabs([("ally", Prefab::new().relate(Allied::default(), ship))]).unwrap();
    assert!(world.spawn_prefab("ally", Transient).is_err());
    let ally = world.spawn_prefab("ally", ()).unwrap();
    assert_eq!(list(world.targets::<Allied>(ship)), [ally]);
}

#[test]
fn links_that_are_put_back_keep_their_order_and_the_rules() {
    let (mut world, [red, blue, green, tank]) = world_of();
    world.relate(blue, Allied { since: 1 }, red).unwrap();
    world.relate(red, Allied { since: 2 }, green).unwrap();
    world.relate(blue, Possesses, tank).unwrap();
    let taken = world.take_entities([blue]).unwrap();
    world.relate(green, Possesses, tank).unwrap();

    let report = world.put_back_entities(taken, |other| other);
    assert_eq!(list(world.targets::<Allied>(red)), [report.ids()[0].1, green]);
    assert_eq!(report.dropped(), ["a link of `Possesses`"]);
}

#[cfg(feature = "save")]
mod files {
    use sheaf_ecs::delta::{Feed, Replica};

    use super::*;

    /// The two relations as an earlier version of the program had them.
    mod earlier {
        use super::*;

        #[derive(Relation, Data, Clone)]
        #[data(name = "Owns")]
        pub struct Owns;

        #[derive(Relation, Data, Clone)]
        #[data(name = "Knows")]
        pub struct Knows(pub u32);
    }

    #[derive(Relation, Data, Clone)]
    #[relation(one_to_one)]
    struct Owns;

    #[derive(Relation, Data, Clone)]
    #[relation(symmetric)]
    struct Knows(u32);

    fn bare_world() -> (World, [Entity; 3]) {
        let mut world = World::new();
        let entities = std::array::from_fn(|_| world.spawn(()));
        (world, entities)
    }

    fn later_world() -> World {
        let mut world = World::new();
        world.register_relation::<Owns>().unwrap();
        world.register_relation::<Knows>().unwrap();
        world
    }

    fn load_later(old: &World) -> Result<World, String> {
        let mut save = Vec::new();
        old.save(&mut save).unwrap();
        let mut world = later_world();
        world.load(&*save).map_err(|error| error.to_string())?;
        Ok(world)
    }

    #[test]
    fn a_save_from_before_a_relation_was_one_to_one_loads_only_if_it_keeps_the_rule() {
        let (mut old, [a, b, c]) = bare_world();
        old.relate(a, earlier::Owns, c).unwrap();
        assert_eq!(load_later(&old).unwrap().target::<Owns>(a), Some(c));
        old.relate(b, earlier::Owns, c).unwrap();
        let error = load_later(&old).unwrap_err();
        assert!(error.contains("has several sources, but `Owns` is `one_to_one`"), "{error}");
    }

    #[test]
    fn a_save_from_before_a_relation_was_symmetric_loses_no_link_and_no_payload() {
        let (mut old, [a, b, c]) = bare_world();
        old.relate(a, earlier::Knows(1), b).unwrap();
        old.relate(b, earlier::Knows(1), a).unwrap();
        old.relate(c, earlier::Knows(2), a).unwrap();
        let world = load_later(&old).unwrap();
        assert_eq!(world.relations::<Knows>().len(), 2);
        assert_eq!(world.relation::<Knows>(a, c).unwrap().0, 2);

        old.relate(a, earlier::Knows(3), c).unwrap();
        let error = load_later(&old).unwrap_err();
        assert!(error.contains("different payloads, but `Knows` is `symmetric`"), "{error}");
    }

    #[test]
    fn a_replica_refuses_a_delta_that_breaks_its_stricter_rules() {
        let refusal = |source: &World| {
            let delta = Feed::new().delta(source).unwrap();
            let mut world = later_world();
            let error = Replica::new().apply(&mut world, &delta).unwrap_err();
            assert!(world.is_empty());
            error.to_string()
        };
        let (mut source, [a, b, c]) = bare_world();
        source.relate(a, earlier::Owns, c).unwrap();
        source.relate(b, earlier::Owns, c).unwrap();
        assert!(refusal(&source).contains("would have several sources"));

        let (mut source, [a, b, _]) = bare_world();
        source.relate(a, earlier::Knows(1), b).unwrap();
        assert!(refusal(&source).contains("`Knows` is `symmetric`, but not at the source"));
    }

    #[test]
    fn a_payload_that_is_written_in_place_reaches_a_replica() {
        let (mut source, _) = bare_world();
        let crowd: Vec<_> = source.spawn_batch([(); 600]).collect();
        for pair in crowd.windows(2) {
            source.relate(pair[0], Allied::default(), pair[1]).unwrap();
        }
        let mut feed = Feed::new();
        let mut replica = Replica::new();
        let mut copy = World::new();
        replica.apply(&mut copy, &feed.delta(&source).unwrap()).unwrap();
        source.relation_mut::<Allied>(crowd[599], crowd[598]).unwrap().since = 5;
        replica.apply(&mut copy, &feed.delta(&source).unwrap()).unwrap();
        assert_eq!(copy.relation::<Allied>(crowd[598], crowd[599]).unwrap().since, 5);
    }

    #[test]
    fn a_relation_that_is_kept_without_its_type_keeps_its_rules() {
        let (mut old, [a, b, c]) = bare_world();
        old.relate(a, Allied { since: 1 }, b).unwrap();
        let mut save = Vec::new();
        old.save(&mut save).unwrap();
        let mut tool = World::new();
        tool.loader().registered_only().keep_unknown().load(&*save).unwrap();
        assert_eq!(tool.checksum().unwrap(), old.checksum().unwrap());
        tool.relate_named(c, "Allied", a, Value::record([("since", 2_u32.into())])).unwrap();
        assert_eq!(list(tool.targets_named(a, "Allied").unwrap()), [b, c]);
    }
}

#[cfg(feature = "scene")]
mod scenes {
    use super::*;

    fn spawn(world: &mut World, text: &str) -> Result<sheaf_ecs::scene::SceneInstance, String> {
        world.spawn_scene(&text.parse().unwrap()).map_err(|error| error.to_string())
    }

    #[test]
    fn either_end_may_state_a_symmetric_link() {
        let text = "[entity.red]\nAllied = \"green\"\n\n[entity.blue]\nAllied = \"green\"\n\n[entity.green]\n";
        let mut world = World::new();
        let mut instance = spawn(&mut world, text).unwrap();
        let [red, blue, green] = ["red", "blue", "green"].map(|name| instance.get(name).unwrap());
        assert_eq!(list(world.targets::<Allied>(green)), [red, blue]);
        assert_eq!(world.scene_writer().update(&mut instance).unwrap().text(), text);

        world.unrelate::<Allied>(green, red).unwrap();
        let written = world.scene_writer().update(&mut instance).unwrap();
        let mut other = World::new();
        let copy = spawn(&mut other, written.text()).unwrap();
        let allies = other.targets::<Allied>(copy.get("green").unwrap());
        assert_eq!(list(allies), [copy.get("blue").unwrap()]);
    }

    #[test]
    fn a_reload_keeps_a_symmetric_link_while_one_end_states_it() {
        let mut world = World::new();
        let both = "[entity.red]\nAllied = \"blue\"\n[entity.blue]\nAllied = \"red\"\n";
        let mut instance = spawn(&mut world, both).unwrap();
        for (text, count) in [
            ("[entity.red]\n[entity.blue]\nAllied = \"red\"\n", 1),
            ("[entity.red]\n[entity.blue]\n", 0),
        ] {
            world.reload_scene(&mut instance, &text.parse().unwrap()).unwrap();
            assert_eq!(world.relations::<Allied>().len(), count);
        }
    }

    #[test]
    fn a_scene_that_contradicts_itself_is_refused() {
        let mut world = World::new();
        let shared = "[entity.ann]\nPossesses = \"tank\"\n[entity.bob]\nPossesses = \"tank\"\n[entity.tank]\n";
        let error = spawn(&mut world, shared).unwrap_err();
        assert!(error.contains("`tank` has several sources"), "{error}");

        let differing =
            "[entity.red]\nAllied.blue.since = 1\n[entity.blue]\nAllied.red.since = 2\n";
        let error = spawn(&mut world, differing).unwrap_err();
        assert!(error.contains("`red` gives this link another payload"), "{error}");
        assert!(world.is_empty());
    }
}
