//! Random worlds of every kind of schema come back the same from every format.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRng};
use sheaf_arrow::{Export, Format, Import};
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::Definition;
use sheaf_ecs::schema::{Field, Record, Scalar, Shape};

use crate::support::*;

#[derive(Component, Data, Clone)]
struct Scalars {
    unsigned: (u8, u16, u32, u64, u128),
    signed: (i8, i16, i32, i64, i128),
    floats: [f32; 2],
    double: f64,
    flag: bool,
    letter: char,
    text: String,
    time: Duration,
    entity: Entity,
    nothing: (),
}

#[derive(Component, Data, Clone)]
#[component(sparse)]
struct Options {
    once: Option<i32>,
    twice: Option<Option<String>>,
    wrapped: Option<Pilot>,
    place: Option<Position>,
    unit: Option<()>,
    order: Option<Order>,
    any: Option<Value>,
}

#[derive(Component, Data, Clone)]
struct Pilot(Option<Entity>);

#[derive(Component, Data, Clone)]
struct Maybe(Option<bool>);

#[derive(Component, Data, Clone)]
struct Collections {
    list: Vec<Option<Order>>,
    grid: Vec<Vec<f32>>,
    long: [u8; 17],
    none: [u8; 0],
    set: BTreeSet<(i8, String)>,
    by_name: HashMap<String, Position>,
    by_number: BTreeMap<u128, Option<Entity>>,
    by_option: BTreeMap<Option<char>, ()>,
    scalars: Vec<Scalars>,
}

#[derive(Component, Data, Clone)]
enum Tree {
    Leaf,
    Bud(Option<Box<Tree>>),
    Fork { left: Box<Tree>, others: Vec<Tree>, weather: Weather },
    Pair(u8, String),
}

#[derive(Component, Data, Clone)]
enum Weather {
    Calm,
    Storm,
}

#[derive(Component, Data, Clone)]
enum Clash {
    Quiet,
    #[expect(non_camel_case_types)]
    variant(String),
}

#[derive(Component, Data, Clone)]
struct Loose(Value);

#[derive(Component, Data, Clone, Copy)]
#[component(soa, tracked)]
struct Velocity {
    x: f64,
    y: f64,
}

#[derive(Component, Data, Clone)]
struct Span((f32, f32));

#[derive(Relation, Data, Clone)]
#[relation(exclusive)]
struct Hails(Option<Vec<Entity>>);

const COMPONENTS: [&str; 19] = [
    "Scalars",
    "Options",
    "Pilot",
    "Maybe",
    "Collections",
    "Tree",
    "Weather",
    "Clash",
    "Loose",
    "Velocity",
    "Span",
    "Position",
    "Name",
    "Follows",
    "Moored",
    "Order",
    "sheaf::Disabled",
    "Heat",
    "=Odd, \"one\"",
];
const RELATIONS: [&str; 5] = ["ChildOf", "Escorts", "Allied", "Possesses", "Hails"];
const PIECES: [&str; 26] = [
    "=", "+", "-", "@", "'", "\"", ";", ",", "\t", "\n", "\r", " ", "a", "1", "é", "🙂", "null",
    "true", "{", "[", "\\", "$u8", "1v1", "＝", "\u{feff}", "\0",
];

fn world_with_types() -> World {
    let mut world = new_world();
    let heat = Schema::record("Heat").field::<f32>("kelvin").field::<Entity>("source");
    world.define_component(heat.field::<[bool; 2]>("doors")).unwrap();
    let odd = Schema::record("=Odd, \"one\"").field::<u8>("a.b").field::<String>("c d");
    world.define_component(Definition::new(odd).sparse()).unwrap();
    world
}

/// Makes up values of any schema.
struct Dice<'a> {
    rng: &'a mut TestRng,
    entities: &'a [Entity],
    depth: usize,
}

impl Dice<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.rng.next_u32() as usize % count
    }

    fn some<T>(&mut self, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        let count = if self.depth > 5 { 0 } else { self.below(4) };
        (0..count).map(|_| make(self)).collect()
    }

    fn text(&mut self) -> String {
        (0..self.below(5)).map(|_| PIECES[self.below(PIECES.len())]).collect()
    }

    fn value(&mut self, schema: &Schema) -> Value {
        self.depth += 1;
        let value = match schema.shape() {
            Shape::Scalar(scalar) => self.scalar(scalar),
            Shape::Option(item) => (self.below(3) > 0).then(|| self.value(&item)).into(),
            Shape::List(item) => self.some(|dice| dice.value(&item)).into(),
            Shape::Array(item, len) => Value::List((0..len).map(|_| self.value(&item)).collect()),
            Shape::Set(item) => {
                let items = self.some(|dice| (dice.value(&item), ()));
                Value::Set(distinct(items).into_iter().map(|(item, ())| item).collect())
            }
            Shape::Map(key, item) => {
                Value::Map(distinct(self.some(|dice| (dice.value(&key), dice.value(&item)))))
            }
            Shape::Record(fields) => self.record(&fields).into(),
            Shape::Enum(variants) => {
                let variant = variants[if self.depth > 5 { 0 } else { self.below(variants.len()) }];
                Value::Variant(variant.name().into(), self.record(&variant.fields()))
            }
            _ => self.any(),
        };
        self.depth -= 1;
        value
    }

    fn record(&mut self, fields: &[Field<'_>]) -> Record {
        fields.iter().map(|field| (field.name(), self.value(&field.schema()))).collect()
    }

    fn any(&mut self) -> Value {
        let schemas =
            [Order::schema(), Options::schema(), <BTreeSet<i16>>::schema(), <Vec<Value>>::schema()];
        match self.below(8) {
            0 => Value::record([(&*self.text(), Value::I64(1))]),
            1 => self.value(<BTreeMap<String, Option<f64>>>::schema()),
            2 => Value::Option(None),
            3 | 4 if self.depth < 4 => {
                let schema = schemas[self.below(schemas.len())];
                self.value(schema)
            }
            _ => {
                let scalars = self.value(Scalars::schema());
                let paths = [
                    "unsigned.4",
                    "signed.3",
                    "floats[0]",
                    "double",
                    "letter",
                    "text",
                    "time",
                    "entity",
                ];
                scalars.get(paths[self.below(paths.len())]).unwrap().clone()
            }
        }
    }

    fn scalar(&mut self, scalar: Scalar) -> Value {
        let wide = u128::from(self.rng.next_u64()) << 64 | u128::from(self.rng.next_u64());
        let bits = [0, u128::MAX, wide % 100, wide, wide][self.below(5)];
        let special = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1.234, 1e21];
        let float = special.get(self.below(12)).copied();
        match scalar {
            Scalar::Bool => (wide % 2 == 0).into(),
            Scalar::U8 => (bits as u8).into(),
            Scalar::U16 => (bits as u16).into(),
            Scalar::U32 => (bits as u32).into(),
            Scalar::U64 => (bits as u64).into(),
            Scalar::U128 => bits.into(),
            Scalar::I8 => (bits as i8).into(),
            Scalar::I16 => (bits as i16).into(),
            Scalar::I32 => (bits as i32).into(),
            Scalar::I64 => (bits as i64).into(),
            Scalar::I128 => (bits as i128).into(),
            Scalar::F32 => float.map_or(f32::from_bits(bits as u32), |float| float as f32).into(),
            Scalar::F64 => float.unwrap_or(f64::from_bits(bits as u64)).into(),
            Scalar::Char => self.text().chars().next().unwrap_or('x').into(),
            Scalar::String => self.text().into(),
            Scalar::Duration => {
                Duration::new(bits as u64, (bits >> 64) as u32 % 1_000_000_000).into()
            }
            _ => {
                let position = self.below(self.entities.len() + 1);
                self.entities.get(position).copied().unwrap_or(Entity::DANGLING).into()
            }
        }
    }
}

fn distinct<T>(entries: Vec<(Value, T)>) -> Vec<(Value, T)> {
    let mut seen = BTreeSet::new();
    entries.into_iter().filter(|entry| seen.insert(format!("{:?}", entry.0))).collect()
}

/// Gives the entities random components, keys and links, in the place of those that they had.
fn scramble(world: &mut World, entities: &[Entity], rng: &mut TestRng) {
    let mut dice = Dice { rng, entities, depth: 0 };
    for entity in entities {
        for name in COMPONENTS {
            let info = world.component_named(name).unwrap();
            let id = info.id();
            let value = dice.value(info.schema().unwrap());
            match dice.below(3) {
                0 => world.insert_value(entity, id, value).unwrap(),
                _ => world.remove_ids(entity, &[id]).unwrap(),
            }
        }
        world.remove_key(entity).unwrap();
        if dice.below(2) == 0 {
            // Another entity may hold the key.
            _ = world.set_key(entity, dice.text());
        }
    }
    for _ in 0..entities.len() * 8 {
        let name = RELATIONS[dice.below(RELATIONS.len())];
        let [source, target] = [(); 2].map(|()| entities[dice.below(entities.len())]);
        let payload = dice.value(world.relation_named(name).unwrap().schema().unwrap());
        // The link may close a cycle.
        _ = match dice.below(4) {
            0 => world.unrelate_named(source, name, target).map(drop),
            _ => world.relate_named(source, name, target, payload),
        };
    }
}

/// A world whose ids have gaps and later generations, and its entities in the order of an export.
fn random_world(rng: &mut TestRng) -> (World, Vec<Entity>) {
    let mut world = world_with_types();
    let doomed = [(); 3].map(|()| world.spawn(()));
    doomed.into_iter().for_each(|entity| world.despawn(entity).unwrap());
    let entities: Vec<_> = (0..=rng.next_u32() % 7).map(|_| world.spawn(())).collect();
    scramble(&mut world, &entities, rng);
    let in_order = world.query::<(Entity, Option<&Disabled>)>().iter().map(|row| row.0).collect();
    (world, in_order)
}

fn imports(world: &World, export: &Export) -> Vec<Import> {
    let file = |format: &Format| {
        let mut bytes = Vec::new();
        export.write(world, &mut bytes, *format).unwrap();
        text(world, bytes).unwrap()
    };
    let direct = Import::from_batches([export.to_batch(world).unwrap()]).unwrap();
    [direct].into_iter().chain(Format::ALL.iter().map(file)).collect()
}

fn config() -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(12, |cases| cases.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..Config::default() }
}

fn rng() -> impl Strategy<Value = TestRng> {
    Just(()).prop_perturb(|(), rng| rng)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn spawning_a_table_copies_the_world(mut rng in rng()) {
        let (world, entities) = random_world(&mut rng);
        for import in imports(&world, &Export::world()) {
            let mut copy = world_with_types();
            copy.spawn(Moored);
            let copies = import.spawn(&mut copy).unwrap();
            prop_assert_eq!(describe(&copy, &copies), describe(&world, &entities));

            let twin = import.spawn_with_ids(world_with_types()).unwrap();
            prop_assert_eq!(describe(&twin, &entities), describe(&world, &entities));
        }
    }

    #[test]
    fn updating_from_a_table_brings_its_state_back(mut rng in rng()) {
        let (mut world, entities) = random_world(&mut rng);
        let expected = describe(&world, &entities);
        let ids = COMPONENTS.map(|name| world.component_named(name).unwrap().id());
        let export = Export::world().components(ids).relations(RELATIONS).keys();
        for import in imports(&world, &export) {
            scramble(&mut world, &entities, &mut rng);
            prop_assert_eq!(&import.update(&mut world).unwrap(), &entities);
            prop_assert_eq!(&describe(&world, &entities), &expected);
        }
    }

    #[test]
    fn damaged_text_gives_a_world_or_an_error_that_changes_nothing(mut rng in rng()) {
        let (mut world, entities) = random_world(&mut rng);
        for format in [Format::Csv, Format::JsonLines] {
            let mut dice = Dice { rng: &mut rng, entities: &entities, depth: 0 };
            let clean = written(&world, format);
            for is_update in [false, true, false, true] {
                let mut bytes = clean.clone();
                let place = dice.below(bytes.len());
                bytes.splice(place..=place, dice.text().bytes());
                let before = world.checksum().unwrap();
                let outcome = if is_update { update(&mut world, bytes) } else { spawn(&mut world, bytes) };
                prop_assert!(outcome.is_ok() || world.checksum().unwrap() == before);
            }
        }
    }

    #[test]
    fn no_text_becomes_a_formula_whatever_parts_the_cells(mut rng in rng()) {
        let mut world = new_world();
        let mut dice = Dice { rng: &mut rng, entities: &[], depth: 0 };
        let texts: Vec<_> = (0..50).map(|_| dice.text() + &dice.text()).collect();
        world.spawn_batch(texts.iter().cloned().map(Name));
        let bytes = written(&world, Format::Csv);
        for delimiter in *b",;\t" {
            let mut builder = csv::ReaderBuilder::new();
            let reader = builder.delimiter(delimiter).flexible(true).from_reader(&*bytes);
            for cell in reader.into_records().flat_map(|row| row.unwrap().deserialize::<Vec<String>>(None).unwrap()) {
                prop_assert!(!cell.trim_start().starts_with(['=', '+', '-', '@', '＝']), "{:?}", cell);
            }
        }
        let copies = spawn(&mut world, bytes).unwrap();
        let back: Vec<_> = copies.iter().map(|one| world.get::<Name>(one).unwrap().0.clone()).collect();
        prop_assert_eq!(back, texts);
    }
}

#[test]
fn a_value_that_nests_as_deep_as_can_be_comes_back() {
    let mut world = world_with_types();
    let tree = (0..120).fold(Tree::Leaf, |tree, _| Tree::Bud(Some(Box::new(tree))));
    let entity = world.spawn(tree);
    for import in imports(&world, &Export::world()) {
        let copies = import.spawn(&mut world).unwrap();
        assert_eq!(describe(&world, &copies), describe(&world, &[entity]));
    }
    let endless = format!("{{\"Tree\":{}1{}}}", "{\"Bud\":".repeat(2000), "}".repeat(2000));
    assert_refused(&mut world, |world| spawn(world, endless), (1, "Tree", "nested too deeply"));
}

#[test]
fn a_type_with_exponentially_many_parts_has_a_bounded_number_of_columns() {
    let mut schema = u8::schema().clone();
    for level in 0..12 {
        let pair = Schema::record(&format!("Level{level}"));
        schema = pair.field_of("a", &schema).field_of("b", &schema).build().unwrap();
    }
    let mut world = World::new();
    let id = world.define_component(schema).unwrap();
    let entity = world.spawn_values([(id, Value::record([]))]).unwrap();
    world.set_value(entity, id, &["b"; 12].join("."), 7).unwrap();
    let batch = Export::world().to_batch(&world).unwrap();
    assert!(batch.num_columns() <= 2048);
    let copies = Import::from_batches([batch]).unwrap().spawn(&mut world).unwrap();
    assert_eq!(describe(&world, &copies), describe(&world, &[entity]));
}
