//! What text queries can say, how they refuse what they cannot, and their limits.

use std::time::Duration;

use sheaf_ecs::Error;

use super::*;

#[derive(Data, Clone, PartialEq)]
enum Mode {
    Idle,
    Sail { knots: u32 },
}

#[derive(Component, Data, Clone)]
struct Ship {
    name: String,
    armour: f32,
    tons: u64,
    mode: Mode,
    aim: Option<Entity>,
    crew: Vec<u8>,
    armed: bool,
    age: Duration,
}

#[derive(Component)]
struct Opaque;

fn fleet() -> (World, [Entity; 3]) {
    let mut world = World::new();
    let port = world.spawn((Serial(7), Opaque));
    let ship = Ship {
        name: "Ægir".into(),
        armour: 0.1,
        tons: u64::MAX,
        mode: Mode::Idle,
        aim: None,
        crew: vec![],
        armed: false,
        age: Duration::from_millis(1500),
    };
    let other = Ship {
        name: "Ran".into(),
        armour: f32::NAN,
        tons: u64::MAX - 1,
        mode: Mode::Sail { knots: 9 },
        aim: Some(port),
        crew: vec![4, 5],
        armed: true,
        ..ship.clone()
    };
    let all = [port, world.spawn(ship), world.spawn(other)];
    world.set_key(port, "home port").unwrap();
    world.set_key(all[2], "ran").unwrap();
    world.relate(all[1], Follows, all[2]).unwrap();
    world.relate(all[2], Likes { much: 3 }, port).unwrap();
    (world, all)
}

fn selected(world: &World, text: &str) -> Vec<Entity> {
    let query = world.parse_query(text).unwrap_or_else(|error| panic!("{error}"));
    BTreeSet::from_iter(world.select(&query).unwrap().entities()).into_iter().collect()
}

#[test]
fn fields_of_every_type_are_compared() {
    let (world, all) = fleet();
    let cases: [(&str, &[usize]); 24] = [
        ("Ship.armour == 0.1", &[1]),
        ("Ship.armour<1e1", &[1]),
        ("Ship.armour != 0.1", &[2]),
        ("!Ship.armour < 10", &[0, 2]),
        ("Ship.tons > 18_446_744_073_709_551_614", &[1]),
        ("Ship.tons>=-1.5", &[1, 2]),
        ("Serial == 7, Serial.0 <= 7", &[0]),
        (r#"Ship.name == "Ægir""#, &[1]),
        (r#"Ship.name < "S" | Opaque"#, &[0, 2]),
        ("Ship.mode == Sail", &[2]),
        (r#"Ship.mode != "Sail""#, &[1]),
        ("Ship.mode.knots != 3", &[2]),
        ("Ship.aim == None", &[1]),
        (r#"Ship.aim == @"home port""#, &[2]),
        ("Ship.aim == $target, Serial($target) > 6", &[2]),
        ("Ship.crew[1] == 5", &[2]),
        ("Ship.armed == false", &[1]),
        ("Ship.age > 1.25, Ship.age < 2", &[1, 2]),
        ("Follows($this, $x), Ship.tons > Ship($x).tons", &[1]),
        ("Likes($this, _).much == 3", &[2]),
        ("*(_, $this)", &[0, 2]),
        ("Follows($ship, @ran)", &[1]),
        ("$this != @ran, Ship", &[1]),
        ("!ChildOf+($this, _), Ship", &[1, 2]),
    ];
    for (text, expected) in cases {
        assert_eq!(
            selected(&world, text),
            Vec::from_iter(expected.iter().map(|n| all[*n])),
            "{text}"
        );
    }
}

#[test]
fn a_backslash_in_quotes_is_never_dropped_silently() {
    let (mut world, [_, aegir, _]) = fleet();
    world.get_mut::<Ship>(aegir).unwrap().name = "maps\\north\n\"".into();
    assert_eq!(selected(&world, "Ship.name == \"maps\\\\north\n\\\"\""), [aegir]);

    let text = r#"Ship.name == "maps\north""#;
    let Err(Error::QueryText(error)) = world.parse_query(text) else { panic!("it was accepted") };
    assert_eq!(&text[error.span()], r"\n");
}

#[test]
fn a_name_wins_over_the_marks_in_it() {
    let (mut world, [port, ..]) = fleet();
    let names = ["Ship.armour", "C++", "$gold", "a=b", "_", "*", "added"];
    let odd = world.define_components(names.map(Schema::record)).unwrap();
    world.add_ids(port, &odd).unwrap();
    assert_eq!(selected(&world, &names.join(",")), [port]);
    assert_eq!(selected(&world, "Likes(_, $x), C++($x), added($x)"), [port]);
    assert_eq!(selected(&world, r#""Ship".armour < 1"#).len(), 1);
}

#[test]
fn bindings_name_their_variables_and_keys_are_looked_up_on_each_run() {
    let (mut world, [port, aegir, ran]) = fleet();
    let text = "Follows($ship, $next) | Likes($ship, $next), !(Likes($ship, $x), Red($x))";
    world.component_id::<Red>();
    let found = world.bindings(&world.parse_query(text).unwrap()).unwrap();
    assert!(found.variables().eq(["ship", "next"]));
    let ends = found.iter().map(|one| (one.get("ship"), one.get("$next"), one.get("x")));
    assert!(ends.eq([(Some(aegir), Some(ran), None), (Some(ran), Some(port), None)]));

    let query = world.parse_query("$this == @ran").unwrap();
    world.remove_key(ran).unwrap();
    assert!(world.select(&query).unwrap().is_empty());
    world.set_key(aegir, "ran").unwrap();
    assert!(world.select_mut(&query).unwrap().entities().eq([aegir]));
}

#[test]
fn a_join_lends_the_columns_of_its_matches() {
    let (mut world, [port, aegir, _]) = fleet();
    world.insert(aegir, Serial(1)).unwrap();
    let id = world.component_id::<Serial>();
    let column = world.column::<Serial>(id, "").unwrap();
    let query = world.parse_query("Serial, Follows($this, $x), Likes($x, _)").unwrap();
    let mut matches = world.select_mut(&query).unwrap();
    matches.for_each_chunk(column.write(), |serials| serials.fill(Serial(0))).unwrap();
    assert_eq!([port, aegir].map(|one| world.get::<Serial>(one).unwrap().0), [7, 0]);
    let observed = world.on_enter_dynamic(&query, |_, _, _| {});
    assert!(matches!(observed, Err(Error::JoinInPattern { .. })));
    let foreign = world.parse_query("Follows($this, $x), Ship($x)").unwrap();
    assert!(World::new().select(&foreign).is_err());
}

#[test]
fn errors_point_at_the_text_and_suggest_names() {
    let (world, _) = fleet();
    for (text, marked, message) in [
        ("Folows($this, $x)", "Folows", "did you mean `Follows`?"),
        ("Shp($x).armour < 1", "Shp", "did you mean `Ship`?"),
        ("Shp.armour<1", "Shp", "did you mean `Ship`?"),
        ("Ship.armor < 1", "armor", "did you mean `armour`?"),
        ("Ship.crew.first < 1", "crew.first", "`first` is not an index"),
        ("Ship.mode == Sial", "Sial", "did you mean `Sail`?"),
        ("Follows($this, @rann)", "@rann", "did you mean `@ran`?"),
        ("Follows", "Follows", "`Follows($this, _)`"),
        ("Ship($this, $x)", "Ship", "is a component, not a relation"),
        ("Follows($this, port)", "port", "`$name` for a variable"),
        ("Follows($this, $x, $y)", ",", "a relation two"),
        ("*+($this, _)", "*+($this, _)", "name the relation"),
        ("Follows+($this, _).much > 1", "Follows+($this, _)", "has no fields"),
        ("Opaque == 1", "Opaque", "`Data`"),
        ("Ship.armour = 1", "=", "compare with `==`"),
        ("Ship.armour", "", "expected a comparison"),
        ("Ship.armour <", "", "expected a value"),
        ("Ship.armour < 1x", "1x", "not a number"),
        ("Ship.name == 1", "Ship.name == 1", "cannot compare text with a number"),
        ("Ship.name == Ran", "Ran", "double quotes"),
        ("Ship.tons == None", "Ship.tons == None", "is never `None`"),
        ("Ship.mode < Sail", "Ship.mode < Sail", "`Mode` has no order"),
        ("$a < $b", "$a < $b", "has no order"),
        ("!(Ship, Opaque", "", "expected `)`"),
    ] {
        let Err(Error::QueryText(error)) = world.parse_query(text) else { panic!("{text}") };
        assert_eq!(&text[error.span()], marked, "{error}");
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn a_query_past_a_limit_on_its_size_is_refused() {
    let (world, _) = fleet();
    let variables =
        |count| String::from_iter((1..count).map(|n| format!("Follows($this, $v{n}),")));
    let nested = |depth| format!("{}Ship{}", "!(".repeat(depth), ")".repeat(depth));
    for (within, past, message) in [
        (" ".repeat(65_536), "é".repeat(32_769), "the limit is 65536"),
        (variables(32), variables(33), "more than 32 variables"),
        ("Serial < 9,".repeat(256), "Serial < 9,".repeat(257), "more than 256 links"),
        (nested(16), nested(17), "more than 16 deep"),
    ] {
        assert!(!selected(&world, &within).is_empty());
        let error = world.parse_query(&past).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_query_past_the_limit_on_its_work_is_refused() {
    let mut world = World::new();
    (0..1000).for_each(|serial| _ = world.spawn(Serial(serial)));
    let endless = "Serial($a) < Serial($b), Serial($b) < Serial($c), Serial($c) < Serial($a)";
    let error = world.select(&world.parse_query(endless).unwrap()).unwrap_err();
    assert!(matches!(error, Error::QueryTooCostly { limit: 4_258_304, .. }), "{error}");

    let product = world.parse_query("Serial, Serial($a), Serial($b)").unwrap().work_limit(10_000);
    assert_eq!(world.select(&product).unwrap().len(), 1000);
    assert!(matches!(world.bindings(&product), Err(Error::QueryTooCostly { .. })));
}

#[test]
fn links_that_form_no_cycle_in_the_text_take_linear_work() {
    let mut world = World::new();
    let hub = world.spawn(());
    let all = Vec::from_iter((0..5000).map(|serial| world.spawn(Serial(serial))));
    for pair in all.windows(2) {
        world.relate(pair[0], Follows, pair[1]).unwrap();
        world.relate(pair[0], Likes { much: 0 }, hub).unwrap();
    }
    world.set_key(all[4999], "last").unwrap();
    for (text, count, steps) in [
        ("Follows+($this, $x), Serial($x) > 4998", 4999, 100_000),
        ("Follows+($x, $this), !Follows(_, $x)", 4999, 100_000),
        ("Follows+($this, @last)", 4999, 50_000),
        ("Likes($this, $hub), Likes($peer, $hub), Serial($peer) > 9999", 0, 100_000),
        ("Follows($this, $x), Follows($x, @last)", 1, 20),
    ] {
        let query = world.parse_query(text).unwrap().work_limit(steps);
        assert_eq!(world.select(&query).expect(text).len(), count, "{text}");
    }
}

#[test]
fn the_fuzzers_seed_is_a_query() {
    assert!(survival::survive(include_str!("every_term.query")));
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn any_text_is_solved_or_has_a_place_of_fault(words in prop::collection::vec(prop::sample::select(survival::WORDS), 0..12)) {
        survival::survive(&words.concat());
    }
}
