//! Loading saves whose types have changed since.

use super::*;

/// Loads `save` into a world that has `B`.
fn load_as<B: Bundle>(save: &[u8]) -> sheaf_ecs::Result<(World, Vec<String>)> {
    let mut world = World::new();
    world.register::<B>()?;
    let dropped = world.load(save)?.dropped().to_vec();
    Ok((world, dropped))
}

#[test]
fn fields_and_variants_can_change_and_dropped_ones_are_reported() {
    #[derive(Data)]
    enum OldMode {
        Off,
        Blink(u8),
    }
    #[derive(Component, Data)]
    struct Lantern {
        period: f32,
        oil: u8,
        wick: String,
        mode: OldMode,
    }
    #[derive(Data, Debug, PartialEq)]
    enum Mode {
        Blink(u16),
        Steady,
        Off,
    }
    #[derive(Component, Data, Debug, PartialEq)]
    #[data(alias = "Lantern")]
    struct Lamp {
        mode: Mode,
        oil: u32,
        #[data(default = 4)]
        reach: i8,
        #[data(alias = "period")]
        pulse: f64,
    }

    let mut source = World::new();
    let mode = |n| if n % 2 == 0 { OldMode::Off } else { OldMode::Blink(9) };
    let lantern =
        |n: u32| Lantern { period: 0.5, oil: n as u8, wick: "flax".into(), mode: mode(n) };
    source.spawn_batch((0..300).map(lantern));
    let (world, dropped) = load_as::<Lamp>(&bytes(&source)).unwrap();
    let expected = Lamp { mode: Mode::Blink(9), oil: 43, reach: 4, pulse: 0.5 };
    assert_eq!(
        (world.get::<Lamp>(nth(299)).unwrap(), &*dropped),
        (&expected, &["Lamp.wick".into()][..])
    );
}

#[test]
fn resources_payloads_and_events_change_too() {
    macro_rules! versions {
        ($($derive:ident $old:ident $new:ident $name:literal),*) => {$(
            #[derive($derive, Data, Clone)]
            #[data(name = $name)]
            struct $old { kept: u8, lost: bool }
            #[derive($derive, Data, Clone)]
            #[data(name = $name)]
            struct $new { kept: u64 }
        )*};
    }
    versions!(Resource OldTide Tide "Tide", Relation OldRope Rope "Rope", Event OldGust Gust "Gust");

    let (mut source, mut world) = (World::new(), World::new());
    let entity = source.spawn(());
    source.insert_resource(OldTide { kept: 1, lost: true });
    source.relate(entity, OldRope { kept: 2, lost: true }, entity).unwrap();
    source.send_event(OldGust { kept: 3, lost: true });
    world.register_resource::<Tide>().and(world.register_relation::<Rope>()).unwrap();
    world.send_event(Gust { kept: 0 });
    assert_eq!(
        world.load(&*bytes(&source)).unwrap().dropped(),
        ["Gust.lost", "Rope.lost", "Tide.lost"]
    );
    assert_eq!(world.resource::<Tide>().unwrap().kept, 1);
    assert_eq!(world.relation::<Rope>(entity, entity).unwrap().kept, 2);
    let mut gusts = Vec::new();
    world.run(|mut new: EventReader<Gust>| gusts.extend(new.read().map(|one| one.kept))).unwrap();
    assert_eq!(gusts, [3]);
}

#[test]
fn a_component_moves_between_all_storage_kinds() {
    macro_rules! kinds {
        ($($name:ident [$($option:ident),*])*) => {
            $(
                #[derive(Component, Data, Clone, Copy)]
                #[component($($option),*)]
                #[data(name = "Sail")]
                struct $name(u32, f32);
            )*
            let saves = [$({
                let (mut world, mut schedule) = (fleet(700), schedule());
                schedule.step(&mut world).unwrap();
                for n in (0..700).step_by(2).filter(|n| *n != 6) {
                    world.insert(nth(n), $name(n, 0.5)).unwrap();
                }
                bytes(&world)
            }),*];
            for save in &saves {$(
                let (world, dropped) = load_as::<$name>(save).unwrap();
                let sails = world.query::<(Entity, &$name, &Course)>();
                assert!(sails.iter().all(|(e, sail, at)| sail.0 == e.index() && sail.0 as f32 == at.x));
                assert_eq!((sails.iter().count(), world.len(), dropped.len()), (349, 699, 0));
            )*}
        };
    }
    #[derive(Component)]
    #[component(transient, name = "Sail")]
    struct Drawn;

    kinds!(Plain [] Split [soa] Sparse [sparse] Tracked [tracked] Both [sparse, tracked]);
    let mut source = World::new();
    source.spawn((Tracked(1, 2.0), Plating(3)));
    let (world, dropped) = load_as::<Drawn>(&bytes(&source)).unwrap();
    assert!(dropped == ["Sail"] && world.has::<Plating>(nth(0)) && !world.has::<Drawn>(nth(0)));
}

#[test]
fn a_migration_runs_by_version_and_newer_data_is_refused() {
    #[derive(Component, Data)]
    #[data(name = "Depth")]
    struct Fathoms(String);
    #[derive(Component, Data)]
    #[data(name = "Depth", version = 2, migrate = to_metres)]
    struct Metres(f32);
    #[derive(Component, Data)]
    #[data(name = "Depth")]
    struct Unmigrated(f32);
    fn to_metres(
        _: u32,
        depth: &mut Value,
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let fathoms: f32 = depth.get("0")?.as_str().unwrap_or_default().parse()?;
        *depth.get_mut("0")? = (fathoms * 2.0).into();
        Ok(())
    }

    let mut source = World::new();
    source.spawn((Fathoms("5".into()), Manifest::default()));
    let (world, _) = load_as::<Metres>(&bytes(&source)).unwrap();
    assert_eq!(world.get::<Metres>(nth(0)).unwrap().0, 10.0);
    assert_fails(load_as::<Fathoms>(&bytes(&world)), &["`Depth`", "version 2"]);
    assert_fails(load_as::<Unmigrated>(&bytes(&source)), &["Depth", "migrate"]);
    source.spawn((Fathoms("deep".into()), Manifest::default()));
    assert_fails(load_as::<Metres>(&bytes(&source)), &["cannot migrate `Depth`"]);
}

#[test]
fn links_that_break_newer_rules_are_refused() {
    #[derive(Relation, Data)]
    #[data(name = "Owes")]
    struct Free;
    #[derive(Relation, Data)]
    #[data(name = "Owes")]
    #[relation(acyclic)]
    struct Acyclic;
    #[derive(Relation, Data)]
    #[data(name = "Owes")]
    #[relation(exclusive)]
    struct Exclusive;
    fn load<R: Relation>(links: &[(u32, u32)]) -> sheaf_ecs::Result<()> {
        let (mut source, mut world) = (World::new(), World::new());
        source.spawn_batch((0..5).map(|_| ()));
        links.iter().try_for_each(|(from, to)| source.relate(nth(*from), Free, nth(*to)))?;
        world.register_relation::<R>()?;
        world.load(&*bytes(&source)).map(drop)
    }

    let diamond = [(0, 1), (0, 2), (1, 3), (2, 3), (3, 4)];
    load::<Acyclic>(&diamond).unwrap();
    assert_fails(load::<Exclusive>(&diamond), &["0v1", "`Owes`", "exclusive"]);
    assert_fails(load::<Acyclic>(&[(1, 1)]), &["cycle of `Owes`"]);
    assert_fails(load::<Acyclic>(&[(0, 4), (1, 0), (1, 2), (2, 3), (3, 1)]), &["cycle of `Owes`"]);
}

mod requirements {
    use super::*;

    #[derive(Component, Data, Clone, Default, Debug, PartialEq)]
    #[data(name = "BargeKeel")]
    struct Keel(u8);

    #[derive(Component, Data, Clone, Default, Debug, PartialEq)]
    #[component(sparse, tracked)]
    struct BargeFlag(u8);

    #[derive(Component, Data, Clone)]
    #[data(name = "Barge")]
    #[component(requires(Keel))]
    struct Old;

    #[derive(Component, Data, Clone)]
    #[data(name = "Barge")]
    #[component(requires(Keel, BargeFlag = BargeFlag(7)))]
    struct New;

    /// A barge as it is spawned, one without its keel, and one with a flag of its own.
    fn old_world() -> (World, [Entity; 3]) {
        let mut world = World::new();
        let barges = [world.spawn(Old), world.spawn(Old), world.spawn((Old, BargeFlag(1)))];
        world.remove::<Keel>(barges[1]).unwrap();
        (world, barges)
    }

    fn new_world() -> World {
        let mut world = World::new();
        world.register::<New>().unwrap();
        world
    }

    fn parts(world: &World, barges: [Entity; 3]) -> [(bool, Option<u8>); 3] {
        barges.map(|one| {
            (world.has::<Keel>(one), world.get::<BargeFlag>(one).ok().map(|flag| flag.0))
        })
    }

    const UPGRADED: [(bool, Option<u8>); 3] = [(true, Some(7)), (false, Some(7)), (true, Some(1))];

    #[test]
    fn a_load_or_a_merge_supplies_a_new_requirement_and_none_that_was_removed() {
        let (old, barges) = old_world();
        let mut world = new_world();
        world.load(&*bytes(&tool(&bytes(&old)))).unwrap();
        assert_eq!(parts(&world, barges), UPGRADED);
        let copies = world.merge(&*bytes(&old)).unwrap();
        assert_eq!(parts(&world, barges.map(|one| copies.get(one).unwrap())), UPGRADED);

        world.remove::<BargeFlag>(barges[0]).unwrap();
        world.load(&*bytes(&world)).unwrap();
        assert_eq!(parts(&world, barges)[0], (true, None));
    }

    #[cfg(feature = "store")]
    #[test]
    fn a_store_supplies_a_new_requirement_once() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("barges.store");
        let (mut old, barges) = old_world();
        let mut store = Store::open(&path, &mut old).unwrap();
        store.persist(&mut old).unwrap();
        drop(store);
        let mut expected = UPGRADED;
        for removed in 0..3 {
            let mut world = new_world();
            let mut store = Store::open(&path, &mut world).unwrap();
            assert_eq!(parts(&world, barges), expected);
            world.remove::<BargeFlag>(barges[removed]).unwrap();
            expected[removed].1 = None;
            store.persist(&mut world).unwrap();
        }
    }
}
