//! Plain fields by name: of Rust components, and of run-time ones that also have other fields.

use sheaf_ecs::__private::data::{Codec, Decoder, Describer, Encoder, NodeId, Outcome};
use sheaf_ecs::Error;
use sheaf_ecs::runtime::{Optional, Rows};

use super::*;

/// A type with an invariant, whose `Codec` keeps it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Ordered(u8, u8);

impl Codec for Ordered {
    fn describe(types: &mut Describer) -> NodeId {
        <(u8, u8)>::describe(types)
    }

    fn encode(&self, out: &mut Encoder) -> Outcome {
        (self.0, self.1).encode(out)
    }

    fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
        let (low, high) = Codec::decode(input)?;
        if low <= high { Ok(Self(low, high)) } else { input.invalid() }
    }
}

#[derive(Component, Data, Clone, Debug, PartialEq)]
#[data(name = "FieldsBird")]
struct Bird {
    name: String,
    #[data(alias = "mass")]
    grams: u16,
    #[data(skip)]
    cache: u64,
    wings: [(bool, f32); 2],
    span: Ordered,
    mate: Option<Entity>,
    many: [u8; 300],
    count: usize,
}

#[derive(Data, Clone, Debug, PartialEq)]
enum Mood {
    Calm,
    Chasing(Entity),
}

fn plain_fields(world: &World, id: ComponentId) -> Vec<&str> {
    world.component_info(id).unwrap().plain_fields().map(|(path, _)| path).collect()
}

fn columns(world: &World, id: ComponentId) -> Vec<&str> {
    world.component_info(id).unwrap().columns().map(|(path, _)| path).collect()
}

#[test]
fn fields_of_whole_rust_values_are_lent_with_a_stride() {
    let mut world = World::new();
    let bird = world.component_id::<Bird>();
    let listed = ["grams", "wings[0].0", "wings[0].1", "wings[1].0", "wings[1].1", "count"];
    assert_eq!(plain_fields(&world, bird), listed);
    assert!(columns(&world, bird).is_empty());
    let grams = [10u16, 20, 30];
    let ids: Vec<_> =
        world.spawn_rows(Rows::new(3).column(bird, "grams", &grams)).unwrap().collect();
    let snapshot = world.snapshot().unwrap();

    let mass = world.field::<u16>(bird, "mass").unwrap();
    let wing = world.field::<f32>(bird, "wings[1].1").unwrap();
    let query = DynamicQuery::new().all([bird]);
    let mut seen = Vec::new();
    let mut birds = world.select_mut(&query).unwrap();
    birds
        .for_each_chunk((mass, wing.write()), |(masses, mut wings)| {
            assert_eq!(
                (masses.stride(), masses.as_slice(), masses.get(3)),
                (size_of::<Bird>(), None, None)
            );
            masses.append_to(&mut seen);
            wings.iter_mut().zip(masses.iter()).for_each(|(wing, mass)| *wing = mass.into());
            wings.set(0, -1.0);
        })
        .unwrap();
    assert_eq!(seen, grams);
    let wings = world.query::<&Bird>().iter().map(|bird| bird.wings[1].1).collect::<Vec<_>>();
    assert_eq!(wings, [-1.0, 20.0, 30.0]);
    world.restore(&snapshot).unwrap();
    assert_eq!(world.get::<Bird>(ids[2]).unwrap().wings, [(false, 0.0); 2]);

    let whole = world.column::<Bird>(bird, "").unwrap();
    let mut birds = world.select_mut(&query).unwrap();
    assert!(matches!(
        birds.for_each_chunk((whole, wing.write()), |_| {}),
        Err(Error::Aliased { .. })
    ));
    assert!(matches!(
        birds.for_each_chunk((wing, wing.write()), |_| {}),
        Err(Error::Aliased { .. })
    ));
    assert!(world.column::<u16>(bird, "grams").unwrap_err().to_string().contains("from `field`"));
    assert!(world.field::<i16>(bird, "grams").unwrap_err().to_string().contains("holds `u16`"));
    assert!(world.field::<u64>(bird, "cache").is_err());
}

#[test]
fn fields_that_are_stored_apart_are_slices() {
    let mut world = World::new();
    let [spot, mass] = [world.component_id::<Spot>(), world.component_id::<Mass>()];
    assert_eq!([columns(&world, spot), columns(&world, mass)], [vec!["x", "y"], vec!["0"]]);
    let heavy = world.spawn((Spot { x: 1.0, y: 2.0 }, Mass(3.0)));
    world.spawn(Spot::default());
    let since = world.tick();
    let ys = world.column::<f32>(spot, "y").unwrap().write();
    let masses = Optional(world.field::<f32>(mass, "0").unwrap());
    let query = DynamicQuery::new().all([spot]).optional([mass]);
    for mut chunk in world.select_mut(&query).unwrap().into_chunks() {
        let (ys, masses) = chunk.get((ys, masses)).unwrap();
        assert_eq!(chunk.has(mass).unwrap(), masses.is_some());
        masses.iter().for_each(|masses| ys.copy_from_slice(masses.as_slice().unwrap()));
    }
    assert_eq!(*world.get::<Spot>(heavy).unwrap(), Spot { x: 1.0, y: 3.0 });
    assert_eq!(matches(&world, &DynamicQuery::new().changed(spot).since(since)).len(), 2);
}

#[test]
fn a_type_with_its_own_codec_keeps_its_invariant() {
    let mut world = World::new();
    let ordered = world.component_id::<Ordered>();
    assert!(plain_fields(&world, ordered).is_empty() && world.field::<u8>(ordered, "0").is_err());
    let mut rows = Rows::new(1);
    rows.column(ordered, "0", &[5u8]);
    assert!(matches!(world.spawn_rows(&rows), Err(Error::BadCell { row: 0, .. })));
    let ids: Vec<_> = world.spawn_rows(rows.column(ordered, "1", &[7u8])).unwrap().collect();
    assert!(world.set_rows(&ids, Rows::new(1).column(ordered, "1", &[4u8])).is_err());
    assert_eq!(world.get::<Ordered>(ids[0]).unwrap(), &Ordered(5, 7));
}

#[test]
fn unaligned_fields_are_not_lent() {
    #[derive(Component, Data, Clone, Copy)]
    #[repr(C, packed)]
    struct Packed(u32, u8);

    let mut world = World::new();
    let packed = world.component_id::<Packed>();
    assert_eq!(plain_fields(&world, packed), ["1"]);
    let ids: Vec<_> =
        world.spawn_rows(Rows::new(2).column(packed, "0", &[1u32, 2])).unwrap().collect();
    assert_eq!(world.get_column::<u32>(&ids, packed, "0").unwrap(), [1, 2]);
}

#[cfg(feature = "glam")]
#[test]
fn the_coordinates_of_vectors_are_fields() {
    #[derive(Component, Data, Clone, Copy)]
    struct Pose {
        at: glam::Vec3A,
        turn: glam::Quat,
    }

    let mut world = World::new();
    let pose = world.component_id::<Pose>();
    assert_eq!(plain_fields(&world, pose).len(), 7);
    let entity =
        world.spawn_rows(Rows::new(1).column(pose, "at.z", &[3f32])).unwrap().next().unwrap();
    let Pose { at, turn } = *world.get::<Pose>(entity).unwrap();
    assert_eq!((at, turn), (glam::Vec3A::new(0.0, 0.0, 3.0), glam::Quat::IDENTITY));
}

#[derive(Component, Data, Clone, Debug, PartialEq)]
#[data(name = "FieldsWolf")]
struct Wolf {
    energy: f64,
    pack: (String, Entity),
    mood: Mood,
    age: u8,
}

#[test]
fn numbers_beside_strings_and_enums_have_columns() {
    let mut world = World::new();
    let wolf = world.define_component(Wolf::schema()).unwrap();
    assert_eq!(columns(&world, wolf), ["energy", "pack.1", "age"]);
    let refusal = world.column::<Value>(wolf, "").unwrap_err().to_string();
    assert!(refusal.contains("`whole`"), "{refusal}");
    let leader = world.spawn(());
    let mut expected =
        Wolf { energy: 1.0, pack: ("north".into(), leader), mood: Mood::Calm, age: 3 };
    let entity = world.spawn_values([(wolf, expected.to_value().unwrap())]).unwrap();
    world.relate(entity, ChildOf, leader).unwrap();
    let snapshot = world.snapshot().unwrap();
    let original = expected.clone();

    let energy = world.column::<f64>(wolf, "energy").unwrap().write();
    let query = DynamicQuery::new().all([wolf]);
    world.select_mut(&query).unwrap().for_each_chunk(energy, |all| all.fill(2.0)).unwrap();
    world.set_value(entity, wolf, "mood", Mood::Chasing(leader).to_value().unwrap()).unwrap();
    world.set_value(entity, wolf, "age", 4).unwrap();
    assert!(world.set_value(entity, wolf, "pack", 4).is_err());
    expected = Wolf { energy: 2.0, mood: Mood::Chasing(leader), age: 4, ..expected };
    let read =
        |world: &World, entity| world.get_value(entity, wolf, "").unwrap().to::<Wolf>().unwrap();
    assert_eq!(read(&world, entity), expected);
    let text = world.parse_query("FieldsWolf.pack.0 == \"north\", FieldsWolf.energy > 1").unwrap();
    assert_eq!(matches(&world, &text), [entity]);

    #[cfg(feature = "save")]
    {
        let mut bytes = Vec::new();
        world.save(&mut bytes).unwrap();
        let mut typed = World::new();
        typed.load(&*bytes).unwrap();
        assert_eq!(typed.get::<Wolf>(entity).unwrap(), &expected);

        world.merge(&*bytes).unwrap();
        let copy = matches(&world, &query)[1];
        let leader = world.parent(copy).unwrap();
        assert_eq!(
            (read(&world, copy).pack.1, read(&world, copy).mood),
            (leader, Mood::Chasing(leader))
        );
    }
    world.restore(&snapshot).unwrap();
    assert_eq!(read(&world, entity), original);
}

#[cfg(feature = "save")]
#[test]
fn a_save_whose_mixed_components_would_pass_the_limit_loads_them_whole() {
    for (count, has_columns) in [(2, true), (160, false)] {
        let mut world = World::new();
        let schema = |n| {
            Schema::record(&format!("Wide{n}")).field::<[u8; 200]>("all").field::<String>("text")
        };
        let ids = world
            .define_components((0..count).map(|n| Definition::new(schema(n)).whole()))
            .unwrap();
        let entity = world.spawn(());
        world.add_ids(entity, &ids).unwrap();
        let mut bytes = Vec::new();
        world.save(&mut bytes).unwrap();

        let mut loaded = World::new();
        loaded.loader().keep_unknown().load(&*bytes).unwrap();
        assert_eq!(loaded.checksum().unwrap(), world.checksum().unwrap());
        assert_eq!(loaded.component_named("Wide0").unwrap().columns().count() > 0, has_columns);
    }
}
