//! Named bundles take some components from the caller and supply the rest.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use sheaf_ecs::prelude::*;

use crate::allocations::allocations_of;
use crate::fixtures::*;

#[derive(Component, Debug, PartialEq)]
#[component(requires(Burning = Burning(4), Hull = Hull(99)))]
struct Serial(u32);

#[derive(Component)]
struct Level;

#[derive(Bundle)]
struct Launch(Position, Hull);

fn torpedo(world: &mut World) -> NamedBundle<(Position, Hull)> {
    let serials = AtomicU32::new(0);
    let recipe = world.define_bundle("Torpedo").with(move || Serial(serials.fetch_add(1, Relaxed)));
    recipe.with_default::<Hostile>().register().unwrap()
}

#[test]
fn by_handle_or_name_and_at_once_or_staged_gives_the_same_entity() {
    let mut world = World::new();
    let (torpedo, arguments) = (torpedo(&mut world), (at(1.0), Hull(2)));
    let at_once =
        [torpedo.spawn(&mut world, arguments), world.spawn_named("Torpedo", arguments).unwrap()];
    let mut commands = world.commands();
    let staged = [
        torpedo.spawn(&mut commands, arguments),
        commands.spawn_named("Torpedo", arguments).unwrap(),
    ];
    assert_eq!(world.len(), 2);
    world.flush().unwrap();

    for (serial, fired) in (0..).zip([at_once, staged].concat()) {
        assert_eq!(names_of(&world, fired), ["Burning", "Hostile", "Hull", "Position", "Serial"]);
        assert_eq!(
            world.get::<(Serial, Hull, Burning)>(fired).unwrap(),
            (&Serial(serial), &Hull(2), &Burning(4))
        );
        assert_eq!(*world.get::<Position>(fired).unwrap(), at(1.0));
    }
}

#[test]
fn a_long_staged_run_gets_a_value_each_and_survives_a_panicking_factory() {
    let (mut world, census, made) = (World::new(), Census::default(), AtomicU32::new(0));
    let counted = census.clone();
    let recipe = world.define_bundle::<Hull>("Mine").with(move || counted.token());
    let numbered = move || {
        let number = made.fetch_add(1, Relaxed);
        assert_ne!(number, 3000, "dud");
        at(number as f32)
    };
    let mine = recipe.with(numbered).with_default::<Hostile>().register().unwrap();
    let mut commands = world.commands();
    let ids: Vec<_> = (0..5000).map(|n| mine.spawn(&mut commands, Hull(n))).collect();

    assert!(panic_of(|| world.flush()).contains("dud"));
    assert_eq!(census.alive() as usize, world.len());
    world.flush().unwrap();
    assert_eq!((world.len(), census.alive()), (5000, 5000));
    let rows = world.query::<(Entity, &Hull, &Position)>().with::<Hostile>();
    assert!(rows.iter().all(|(id, hull, _)| ids[hull.0 as usize] == id));
    assert!(rows.iter().map(|(.., position)| position.x).is_sorted_by(|a, b| a < b));
}

#[test]
fn a_staged_spawn_merges_with_later_edits() {
    let mut world = World::new();
    let torpedo = torpedo(&mut world);
    let mut commands = world.commands();
    let fired = torpedo.spawn(&mut commands, (at(1.0), Hull(2)));
    commands.remove::<(Hostile, Burning)>(fired);
    world.flush().unwrap();
    assert_eq!(names_of(&world, fired), ["Hull", "Position", "Serial"]);
    assert_eq!(world.tables().len(), 2);
}

#[test]
fn a_bad_recipe_fails_when_it_is_registered() {
    let mut world = World::new();
    torpedo(&mut world);
    let twice = "`Hull` is listed twice";
    assert!(error_of(world.define_bundle::<(Hull, Hull)>("A").register()).starts_with(twice));
    assert!(
        error_of(world.define_bundle::<Launch>("A").with(|| Hull(1)).register()).starts_with(twice)
    );
    let supplied_twice = world.define_bundle::<()>("A").with_default::<Hull>().with(|| Hull(1));
    assert!(error_of(supplied_twice.register()).starts_with(twice));
    let no_default = world.define_bundle::<()>("A").with_default::<Serial>().register();
    assert!(error_of(no_default).starts_with("`Serial` has no default value"));
    assert!(
        error_of(world.define_bundle::<()>("Torpedo").register())
            .contains("already named \"Torpedo\"")
    );
    assert_eq!(world.bundles().len(), 1);
}

#[test]
fn a_spawn_by_name_says_what_it_expected() {
    let mut world = World::new();
    torpedo(&mut world);
    let failures = [
        (error_of(world.spawn_named("Torpedo", at(1.0))), "Position"),
        (error_of(world.spawn_named("Torpedo", (Hull(1), at(1.0)))), "Hull, Position"),
        (error_of(world.spawn_named("Torpedo", (at(1.0), Burning(1)))), "Position, Burning"),
        (error_of(world.spawn_named("Torpedo", (at(1.0), None::<Hull>))), "Position, Option<Hull>"),
        // A supplied component cannot be passed.
        (
            error_of(world.commands().spawn_named("Torpedo", (at(1.0), Hull(1), Serial(1)))),
            "Position, Hull, Serial",
        ),
    ];
    for (message, given) in failures {
        let expected =
            format!("the bundle \"Torpedo\" takes (Position, Hull), but was given ({given})");
        assert!(message.starts_with(&expected), "{message}");
    }
    assert!(error_of(world.spawn_named("Mine", ())).starts_with("no bundle is named \"Mine\""));
    world.flush().unwrap();
    assert!(world.is_empty());

    let same_parts = world.spawn_named("Torpedo", Launch(at(1.0), Hull(1))).unwrap();
    assert_eq!((same_parts.index(), world.has::<Serial>(same_parts)), (0, true));
}

/// Working out a signature allocates, and a spawn into reserved room otherwise does not.
#[test]
fn signature_work_is_repeated_only_when_the_state_changes() {
    let mut world = World::new();
    let mine = world.define_bundle::<Hull>("Mine").with_default::<Hostile>().register().unwrap();
    let lay = |world: &mut World| {
        world.reserve::<(Hull, Hostile)>(8);
        allocations_of(|| {
            mine.spawn(world, Hull(1));
            world.spawn_named("Mine", Hull(2)).unwrap();
        })
    };
    assert_ne!(lay(&mut world), 0);
    assert_eq!(lay(&mut world), 0);
    world.push_state::<Level>().unwrap();
    assert_ne!(lay(&mut world), 0);
    assert_eq!(lay(&mut world), 0);
    assert_eq!(world.query::<&Hull>().with::<Level>().count(), 4);
}

#[test]
fn recipes_can_be_listed_into_the_callers_own_map() {
    let mut world = World::new();
    torpedo(&mut world);
    let info = world.bundle("Torpedo").unwrap();
    assert_eq!(info.name(), "Torpedo");
    assert_eq!([info.arguments(), info.supplied()], [["Position", "Hull"], ["Serial", "Hostile"]]);
    assert!(world.bundle("Mine").is_none());
    world.bundles().clear();
    assert_eq!(Vec::from_iter(world.bundles().into_keys()), ["Torpedo"]);
}

#[test]
fn a_handle_works_on_another_world() {
    let torpedo = torpedo(&mut World::new());
    let mut other = World::new();
    other.spawn((Name("first".into()), Hostile));
    let fired = torpedo.spawn(&mut other, (at(1.0), Hull(2)));
    assert_eq!(other.get::<(Hull, Serial)>(fired).unwrap(), (&Hull(2), &Serial(0)));
}

#[test]
fn a_factory_that_panics_leaves_no_entity_and_no_value() {
    let (mut world, census) = (World::new(), Census::default());
    let counted = census.clone();
    let recipe = world.define_bundle::<Name>("Dud").with(move || counted.token());
    let dud = recipe.with::<Hull>(|| panic!("factory")).register().unwrap();
    assert_eq!(panic_of(|| dud.spawn(&mut world, Name("a".into()))), "factory");
    assert_eq!((world.len(), census.alive(), world.spawn(()).index()), (0, 0, 0));
}
