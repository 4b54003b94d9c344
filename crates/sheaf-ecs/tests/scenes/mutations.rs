//! Damaged scenes and schema files never panic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sheaf_ecs::World;

use super::game::*;

const PIECES: &[&str] = &[
    "",
    "\n",
    "#",
    "\"",
    "'",
    "[",
    "]",
    "{",
    "}",
    "=",
    ",",
    ".",
    "@",
    "-",
    "1",
    "é",
    "\r",
    "nan",
    "1e99",
    "false",
    "\"None\"",
    "\"./mast\"",
    "\"picket\"",
    "[]",
    "{}",
    "\nparent = \"picket\"\n",
    "\nremove = \"Planking\"\n",
    "\nchild.mast = false\n",
    "\nprefab = \"base\"\n",
    "\nHauls = \"harbour\"\n",
    "\n[entity.new]\n",
    "\nchildren = \"picket\"\n",
    "\nkey = \"k\"\n",
];

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(8);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_mutated_scene_is_refused_whole_or_survives_a_round_trip(
        edits in prop::collection::vec((0..LEVEL.len(), 0..4u8, 0..PIECES.len()), 1..3),
    ) {
        let mut bytes = LEVEL.as_bytes().to_vec();
        for (at, kind, piece) in edits {
            let at = at.min(bytes.len());
            let start = bytes[..at].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
            let end = at + bytes[at..].iter().take_while(|byte| **byte != b'\n').count();
            let (range, piece) = match kind {
                0 => (at..(at + 1).min(bytes.len()), PIECES[piece]),
                1 => (start..end, ""),
                2 => (start..start, PIECES[PIECES.len() - 1 - piece % 8]),
                _ => (at..end, PIECES[piece]),
            };
            bytes.splice(range, piece.bytes());
        }
        survive(&bytes);
    }
}

/// A seed that is refused would lead the fuzzer only to error messages.
#[test]
fn the_fuzzers_second_seed_is_a_valid_scene() {
    let text = include_str!("sundries.toml");
    assert_eq!(spawned(text).0.len(), 7);
    survive(text.as_bytes());
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_mutated_schema_file_is_refused_or_usable(at in 0.0..1.0f64, digit in b'0'..=b'9') {
        let mut file = game().to_json_schema().unwrap();
        let start = file.find("x-sheaf").unwrap();
        let at = start + (at * (file.len() - start) as f64) as usize;
        file.replace_range(at..=at, &char::from(digit).to_string());
        match World::from_json_schema(file) {
            Ok(mut world) => prop_assert_eq!(world.spawn_scene(&scene(LEVEL)).is_ok(), !world.is_empty()),
            Err(error) => prop_assert!(error.to_string().starts_with("cannot use the schema file")),
        }
    }
}
