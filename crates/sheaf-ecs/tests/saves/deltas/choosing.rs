//! What a feed or a saver is told to leave out stays out.

use sheaf_ecs::delta::FeedBuilder;
use sheaf_ecs::save::Saver;

use super::*;

#[derive(Component, Data, Clone)]
#[data(alias = "Watchword")]
struct Cipher(String);

#[derive(Resource, Data, Clone)]
#[data(alias = "Treasury")]
struct Vault(String);

#[derive(Relation, Data, Clone)]
#[data(alias = "Shadows")]
struct SpiesOn(String);

/// The secrets, in the order of the component, the resource, the relation and the key.
const SECRETS: [&str; 4] = ["swordfish", "doubloons", "periscope", "the-mole"];

fn add_secrets(world: &mut World) {
    let spy = world.spawn((Plating(1), Cipher(SECRETS[0].into())));
    let target = world.spawn(());
    world.insert_resource(Vault(SECRETS[1].into()));
    world.relate(spy, SpiesOn(SECRETS[2].into()), target).unwrap();
    world.set_key(spy, SECRETS[3]).unwrap();
}

fn secretive() -> World {
    let mut world = World::new();
    add_secrets(&mut world);
    world
}

fn mentions(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|part| part == text.as_bytes())
}

/// Which secrets the feed lets out, be they there from the start or of types that come later.
#[track_caller]
fn sent(builder: impl Fn() -> FeedBuilder) -> [bool; 4] {
    let first = builder().build().delta(&secretive()).unwrap();
    let mut feed = builder().build();
    let mut world = World::new();
    feed.delta(&world).unwrap();
    add_secrets(&mut world);
    let later = feed.delta(&world).unwrap();
    let catch_up = feed.catch_up().unwrap();
    let bookmark = feed.bookmark(&world).unwrap();
    let sent = SECRETS.map(|secret| mentions(&first, secret));
    for delta in [&later, &catch_up] {
        assert_eq!(SECRETS.map(|secret| mentions(delta, secret)), sent);
    }
    for (name, is_sent) in ["Cipher", "Vault", "SpiesOn"].into_iter().zip(sent) {
        for delta in [&first, &later, &catch_up, &bookmark] {
            assert_eq!(mentions(delta, name), is_sent, "{name}");
        }
    }
    sent
}

fn saved(choose: impl Fn(Saver<'_>) -> Saver<'_>) -> [bool; 4] {
    let mut save = Vec::new();
    choose(secretive().saver()).save(&mut save).unwrap();
    loaded(&save);
    SECRETS.map(|secret| mentions(&save, secret))
}

fn only(place: usize) -> [bool; 4] {
    [0, 1, 2, 3].map(|other| other == place)
}

fn all_but(place: usize) -> [bool; 4] {
    only(place).map(|is_it| !is_it)
}

#[test]
fn a_type_is_chosen_by_its_name_or_by_an_alias() {
    let names = [["Cipher", "Watchword"], ["Vault", "Treasury"], ["SpiesOn", "Shadows"]];
    for (place, names) in names.into_iter().enumerate() {
        for name in names {
            assert_eq!(sent(|| Feed::builder().only_type(name)), only(place));
            assert_eq!(sent(|| Feed::builder().without_type(name)), all_but(place));
            assert_eq!(saved(|saver| saver.without_type(name)), all_but(place));
        }
    }
}

#[test]
fn components_resources_and_relations_are_chosen_by_type() {
    assert_eq!(sent(|| Feed::builder().only::<Cipher>()), only(0));
    assert_eq!(sent(|| Feed::builder().only_resource::<Vault>()), only(1));
    assert_eq!(sent(|| Feed::builder().only_relation::<SpiesOn>()), only(2));
    assert_eq!(sent(|| Feed::builder().without::<Cipher>()), all_but(0));
    assert_eq!(sent(|| Feed::builder().without_resource::<Vault>()), all_but(1));
    assert_eq!(sent(|| Feed::builder().without_resources()), all_but(1));
    assert_eq!(sent(|| Feed::builder().without_relation::<SpiesOn>()), all_but(2));
    assert_eq!(saved(|saver| saver.without::<Cipher>()), all_but(0));
    assert_eq!(saved(|saver| saver.without_resource::<Vault>()), all_but(1));
    assert_eq!(saved(|saver| saver.without_resources()), all_but(1));
    assert_eq!(saved(|saver| saver.without_relation::<SpiesOn>()), all_but(2));
}

#[test]
fn keys_travel_with_everything_or_when_they_are_asked_for() {
    assert_eq!(sent(Feed::builder), [true; 4]);
    assert_eq!(sent(|| Feed::builder().only::<Plating>()), [false; 4]);
    assert_eq!(sent(|| Feed::builder().with_keys().only::<Plating>()), only(3));
    assert_eq!(sent(|| Feed::builder().without_keys()), all_but(3));
    assert_eq!(saved(|saver| saver.without_keys()), all_but(3));
}

#[test]
fn an_unknown_name_is_an_error_and_nothing_is_written() {
    const MEANT: &[&str] = &["unknown resource `Vualt`", "did you mean `Vault`?"];
    let world = secretive();
    for builder in [Feed::builder().without_type("Vualt"), Feed::builder().only_type("Vualt")] {
        let mut feed = builder.build();
        assert_fails(feed.delta(&world), MEANT);
        assert_fails(feed.delta(&world), MEANT);
        assert_fails(feed.bookmark(&world), MEANT);
        assert_eq!(feed.catch_up(), None);
    }
    let mut save = Vec::new();
    assert_fails(world.saver().without_type("Vualt").save(&mut save), MEANT);
    assert_fails(world.saver().without_type("Time").save(&mut save), &["`sheaf::Time`?"]);
    assert!(save.is_empty());
}

#[test]
fn a_run_time_component_is_known_once_it_is_defined() {
    let mut world = secretive();
    let mut feed = Feed::builder().without_type("OldRumour").build();
    assert_fails(feed.delta(&world), &["`OldRumour`"]);
    let id = world.define_component(Schema::record("Rumour").alias("OldRumour")).unwrap();
    world.add_ids(nth(0), &[id]).unwrap();
    assert!(!mentions(&feed.delta(&world).unwrap(), "Rumour"));
}

#[test]
fn what_a_tool_kept_is_left_out_by_name_or_by_type() {
    let world = tool(&bytes(&secretive()));
    let by_name = world.saver().without_type("Watchword").without_type("Treasury");
    let by_type = world.saver().without::<Cipher>().without_resource::<Vault>();
    for saver in [by_name.without_type("Shadows"), by_type.without_relation::<SpiesOn>()] {
        let mut save = Vec::new();
        saver.save(&mut save).unwrap();
        assert_eq!(SECRETS.map(|secret| mentions(&save, secret)), only(3));
    }
}

#[test]
fn choosing_a_type_does_not_choose_its_namesakes() {
    #[derive(Component)]
    #[component(name = "Cipher")]
    struct Glyph;
    #[derive(Component)]
    #[component(name = "Vault")]
    struct Ceiling;

    let world = secretive();
    let delta = Feed::builder().only::<Glyph>().only::<Ceiling>().build().delta(&world).unwrap();
    assert_eq!(SECRETS.map(|secret| mentions(&delta, secret)), [false; 4]);
    let mut save = Vec::new();
    world.saver().without::<Glyph>().without::<Ceiling>().save(&mut save).unwrap();
    assert!(save == bytes(&world));
}

#[test]
fn a_save_does_not_tell_who_lost_a_component_that_it_leaves_out() {
    let mut world = secretive();
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, |mut lost: Removed<Cipher>| _ = lost.read().count());
    schedule.step(&mut world).unwrap();
    world.remove::<Cipher>(nth(0)).unwrap();
    assert!(mentions(&bytes(&world), "Cipher"));
    let mut save = Vec::new();
    world.saver().without::<Cipher>().save(&mut save).unwrap();
    assert!(!mentions(&save, "Cipher"));
    schedule.step(&mut loaded(&save)).unwrap();
}

#[test]
fn a_save_does_not_tell_who_has_a_component_that_it_leaves_out() {
    #[derive(Component)]
    struct Traitor;

    // There are rows for several frames, in two tables, with a tracked column among them.
    let crew = |traitors: &[u32]| {
        let mut world = World::new();
        for number in 0..600 {
            world.spawn((Plating(number), Course { lane: number as u8, ..Course::default() }));
        }
        world.spawn(Plating(600));
        world.spawn(Course::default());
        for traitor in traitors {
            world.insert(nth(*traitor), Traitor).unwrap();
        }
        let mut save = Vec::new();
        world.saver().without::<Traitor>().save(&mut save).unwrap();
        save
    };
    let innocent = crew(&[]);
    for traitors in [&[0][..], &[599, 3, 256], &[600], &[601, 7]] {
        assert!(crew(traitors) == innocent, "{traitors:?}");
    }
}
