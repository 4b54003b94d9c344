//! Queries that are read from text.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

use super::{Mass, Opaque, Spot, matches};

#[derive(Component)]
struct Pair<A, B>(A, B);

fn world() -> (World, [Entity; 4]) {
    let mut world = World::new();
    let all = [
        world.spawn(Mass(0.0)),
        world.spawn((Mass(0.0), Opaque)),
        world.spawn((Spot::default(), Pair(0u8, (0u8, 0i8)))),
        world.spawn((Mass(0.0), Disabled)),
    ];
    let odd = world.define_components(["Größe", "On \"fire\""].map(Schema::record)).unwrap();
    world.add_ids(all[0], &odd).unwrap();
    (world, all)
}

#[test]
fn every_kind_of_term_is_read() {
    let (world, all) = world();
    let cases: [(&str, &[usize]); 10] = [
        ("", &[0, 1, 2]),
        ("Mass, !Opaque", &[0]),
        ("\u{feff} Mass ,\r\n ? Opaque, ", &[0, 1]),
        ("Opaque|Spot", &[1, 2]),
        ("Opaque || Spot, Mass | Größe", &[1]),
        ("changed( Spot ), Added(Spot)", &[2]),
        ("Disabled", &[3]),
        ("Mass, ?sheaf::Disabled", &[0, 1, 3]),
        ("Pair<u8,(u8,  i8)>", &[2]),
        (r#""On \"fire\"""#, &[0]),
    ];
    for (text, expected) in cases {
        let mut found = matches(&world, &world.parse_query(text).unwrap());
        found.sort();
        assert!(found.into_iter().eq(expected.iter().map(|n| all[*n])), "{text}");
    }
}

#[test]
fn errors_show_the_place_and_a_remedy() {
    let (world, _) = world();
    let expected = "unknown component `Mas`\n --> query:2:9\n  | Größe, !Mas\n  |         ^^^\n  \
                    = help: did you mean `Mass`?";
    assert_eq!(world.parse_query("Spot,\nGröße, !Mas").unwrap_err().to_string(), expected);
    for (text, span, problem) in [
        ("Mass Spot", 5..6, "expected `,`, found `S`"),
        ("Mass,, Spot", 5..6, "expected a component, found `,`"),
        ("Mass |", 6..6, "expected a component, found the end"),
        ("!Mass | Spot", 6..7, "expected `,`, found `|`"),
        ("changed(Mass)", 8..12, "changes to `Mass` are not tracked"),
        ("changed(Spot", 12..12, "expected `)`, found the end"),
        ("moved(Spot)", 0..5, "unknown test `moved`"),
        ("Pair<u8", 0..7, "this name never ends"),
    ] {
        let Err(Error::QueryText(error)) = world.parse_query(text) else { panic!("{text}") };
        assert_eq!((error.span(), error.problem()), (span, problem));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gives_a_query_or_a_place_within_it(text in r#"(Mass|changed|é|[,|!?()<>"\\ \n-]){0,9}"#) {
        match world().0.parse_query(&text) {
            Err(Error::QueryText(error)) => {
                prop_assert!(text.get(error.span()).is_some() && error.to_string().contains('^'));
            }
            other => prop_assert!(other.is_ok()),
        }
    }
}
