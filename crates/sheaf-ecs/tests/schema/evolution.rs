//! Reading data whose type has changed since it was written.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use proptest::prelude::*;
use sheaf_ecs::__private::data::{
    Decoder, Evolution, Outcome, decode_schema, encode_schema, encoded,
};
use sheaf_ecs::schema::DataErrorKind::{Custom, Incompatible, NewerVersion};
use sheaf_ecs::{Data, Error, Schema, Value};

use super::sample::{Sample, Tree, sample, seeded};
use super::{bytes, fault};

/// Stores `old` with its schema, and reads it as a `New`. Also gives the dropped fields.
fn evolve<New: Data, Old: Data>(old: Old) -> Outcome<(New, Vec<String>)> {
    let file = encoded(|out| encode_schema(Old::schema(), out).and_then(|()| old.encode(out)))?;
    let mut input = Decoder::new(&file);
    let mut evolution = Evolution::plan(&decode_schema(&mut input)?, New::schema())?;
    let mut values = Vec::new();
    evolution.decode(1, &mut input, &mut values)?;
    input.finish()?;
    Ok((values.remove(0), evolution.dropped().map(str::to_owned).collect()))
}

fn load<New: Data>(old: impl Data) -> Outcome<New> {
    evolve(old).map(|(new, _)| new)
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn unchanged_parts_pass_through_a_change_intact(sample in sample()) {
        prop_assert!(Evolution::plan(Sample::schema(), Sample::schema()).unwrap().is_identity());
        prop_assert_eq!(load::<(Sample, u16)>((sample.clone(), 7u8)).unwrap(), (sample, 7));
    }
}

#[test]
fn fields_can_be_added_removed_reordered_widened_and_renamed() {
    #[derive(Data)]
    struct Old {
        armour: u8,
        log: Vec<String>,
        period: f32,
        name: String,
    }
    #[derive(Data, Debug, PartialEq)]
    struct Hull {
        name: String,
        #[data(default = 5)]
        shield: u8,
        #[data(alias = "period")]
        pulse: f64,
        armour: i32,
        tags: Vec<u8>,
    }

    let old = |armour| Old { armour, log: vec!["x".into()], period: 0.5, name: "a".into() };
    let new = |armour| Hull { name: "a".into(), shield: 5, pulse: 0.5, armour, tags: vec![] };
    let (hulls, dropped) = evolve::<Vec<Hull>, _>(vec![old(1), old(255)]).unwrap();
    assert_eq!(hulls, [new(1), new(255)]);
    assert_eq!(dropped, ["Hull.log"]);
}

#[test]
fn one_plan_serves_a_whole_column() {
    let old: Vec<_> = (0..1000u16).map(|n| (n, true)).collect();
    let written = encoded(|out| out.slice(&old)).unwrap();
    let mut evolution = Evolution::plan(<(u16, bool)>::schema(), <(f32,)>::schema()).unwrap();
    let mut new = Vec::<(f32,)>::new();
    evolution.decode(old.len(), &mut Decoder::new(&written), &mut new).unwrap();
    assert!(new.into_iter().eq(old.iter().map(|old| (f32::from(old.0),))));
}

#[test]
fn containers_can_loosen() {
    assert_eq!(load::<Option<Box<u16>>>(3u8).unwrap(), Some(Box::new(3)));
    assert_eq!(load::<Vec<String>>(['a', 'b']).unwrap(), ["a", "b"]);
    assert_eq!(load::<Vec<u8>>(BTreeSet::from([2u8, 1])).unwrap(), [1, 2]);
    assert_eq!(load::<Vec<(u8,)>>(vec![(), ()]).unwrap(), [(0,), (0,)]);
    assert_eq!(load::<Vec<()>>([(1u8,), (2,)]).unwrap(), [(), ()]);
    let map = load::<BTreeMap<i32, f32>>(HashMap::from([(-1i8, 1u8), (1, 2)])).unwrap();
    assert_eq!(map, BTreeMap::from([(-1, 1.0), (1, 2.0)]));
}

#[test]
fn variants_can_be_added_reordered_renamed_and_removed() {
    #[derive(Data, Debug, PartialEq)]
    enum Plant {
        Seed,
        #[data(alias = "Leaf")]
        Frond(u32, bool),
        Branch(Vec<Plant>),
        Pair {
            right: Box<Plant>,
        },
    }

    let pair = Tree::Pair { left: Box::new(Tree::Empty), right: Box::new(Tree::Leaf(2)) };
    let (plant, dropped) = evolve::<Plant, _>(Tree::Branch(vec![pair])).unwrap();
    assert_eq!(plant, Plant::Branch(vec![Plant::Pair { right: Box::new(Plant::Frond(2, false)) }]));
    assert_eq!(dropped, ["Plant::Pair.left"]);
    let error = fault(load::<Plant>(Tree::Empty));
    assert_eq!(error.problem(), "`Plant` no longer has the variant `Empty`");
}

#[test]
fn a_change_that_could_lose_data_names_the_field_and_the_remedy() {
    #[derive(Data)]
    struct Old {
        armour: u32,
    }
    #[derive(Data)]
    struct Hull {
        armour: u8,
    }

    assert_eq!(
        fault(load::<Hull>(Old { armour: 1 })).to_string(),
        "`Hull.armour`: was saved as `u32`, but is now `u8`\n\
         help: give the type that has the field `#[data(version = ..., migrate = ...)]`"
    );
    let errors = [
        fault(load::<i8>(1u8)),
        fault(load::<u64>(1i8)),
        fault(load::<f32>(1i32)),
        fault(load::<f32>(1f64)),
        fault(load::<u8>(Some(1u8))),
        fault(load::<[u8; 1]>([1u8; 2])),
    ];
    assert_eq!(errors.map(|error| error.kind()), [Incompatible; 6]);
}

#[derive(Data)]
#[data(name = "Heat")]
struct HeatV1 {
    celsius: i16,
    note: String,
}

#[derive(Data)]
#[data(name = "Heat", version = 2)]
struct HeatV2 {
    kelvin: i16,
}

#[derive(Data, Debug, PartialEq)]
#[data(version = 3, migrate = upgrade_heat)]
struct Heat {
    millikelvin: u32,
}

fn upgrade_heat(
    version: u32,
    heat: &mut Value,
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let (old, new) = [("celsius", "kelvin"), ("kelvin", "millikelvin")][version as usize - 1];
    let fields = heat.fields_mut()?;
    let number: i32 = fields.remove(old).ok_or("no temperature")?.to()?;
    if version == 2 && number < 0 {
        return Err("colder than can be".into());
    }
    fields.insert(new, if version == 1 { number + 273 } else { number * 1000 });
    Ok(())
}

fn celsius(celsius: i16) -> HeatV1 {
    HeatV1 { celsius, note: String::new() }
}

#[test]
fn a_migration_runs_once_for_each_missing_version() {
    let (heat, dropped) = evolve::<Heat, _>(celsius(27)).unwrap();
    assert_eq!((heat.millikelvin, dropped), (300_000, vec!["Heat.note".to_owned()]));
    assert_eq!(load::<Vec<Heat>>(vec![HeatV2 { kelvin: 5 }]).unwrap()[0].millikelvin, 5000);
    assert_eq!(load::<Heat>(Heat { millikelvin: 5 }).unwrap().millikelvin, 5);
}

#[test]
fn types_inside_a_migrated_type_are_migrated_first() {
    #[derive(Data)]
    struct OldOven {
        heat: HeatV1,
    }
    #[derive(Data)]
    #[data(version = 2, migrate = into_zones)]
    struct Oven {
        zones: Vec<Heat>,
    }
    fn into_zones(_: u32, oven: &mut Value) -> Result<(), Error> {
        *oven = Value::record([("zones", [oven.get("heat")?].into())]);
        Ok(())
    }

    let oven: Oven = load(OldOven { heat: celsius(-272) }).unwrap();
    assert_eq!(oven.zones, [Heat { millikelvin: 1000 }]);
}

#[test]
fn a_failed_migration_names_the_type_and_version() {
    let error = fault(load::<Heat>(celsius(-300)));
    assert_eq!(error.kind(), Custom);
    assert_eq!(error.to_string(), "cannot migrate `Heat` from version 2: colder than can be");
}

#[test]
fn data_from_a_later_version_is_refused_by_name() {
    let error = fault(load::<Vec<HeatV2>>(Vec::<Heat>::new()));
    assert_eq!(error.kind(), NewerVersion);
    assert_eq!(error.problem(), "`Heat` was saved at version 3, but this is version 2");
}

#[test]
fn a_run_time_schema_can_be_the_new_one() {
    let new = Schema::record("Heat").field::<u32>("millikelvin").version(3).migrate(upgrade_heat);
    let mut evolution = Evolution::plan(HeatV1::schema(), &new.build().unwrap()).unwrap();
    let old = bytes(&celsius(0));
    let translated = encoded(|out| evolution.translate(1, &mut Decoder::new(&old), out));
    assert_eq!(translated.unwrap(), bytes(&273_000u32));
}
