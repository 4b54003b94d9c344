//! Which rows and columns an export has, and what they hold.

use std::time::Duration;

use sheaf_arrow::arrow_array::cast::AsArray;
use sheaf_arrow::arrow_array::types::{Decimal128Type, Float32Type, UInt32Type, UInt64Type};
use sheaf_arrow::{Error, Export, Format, Import};
use sheaf_ecs::prelude::*;

use crate::support::*;

#[test]
fn a_query_gives_its_components_field_by_field() {
    let mut world = new_world();
    let raft = world.spawn(Position { x: 1.0, y: 2.0 });
    let ship = world.spawn((Position { x: 3.0, y: 4.0 }, Hull { armour: 9, mass: 1.0 }, Moored));
    world.spawn((Position { x: 5.0, y: 6.0 }, Disabled));
    world.spawn(Moored);

    let query = world.parse_query("Position, ?Hull, ?Moored").unwrap();
    let order: Vec<_> = world.select(&query).unwrap().entities().collect();
    let batch = Export::query(query).to_batch(&world).unwrap();
    let expected = ["entity", "Position.x", "Position.y", "Hull.armour", "Hull.mass", "Moored"];
    assert_eq!(names(&batch), expected);
    assert_eq!(batch.num_rows(), 2);
    for (entity, y, armour) in [(raft, 2.0, None), (ship, 4.0, Some(9))] {
        let row = order.iter().position(|one| *one == entity).unwrap();
        assert_eq!(numbers::<UInt64Type>(&batch, "entity")[row], Some(entity.to_bits()));
        assert_eq!(numbers::<Float32Type>(&batch, "Position.y")[row], Some(y));
        assert_eq!(numbers::<UInt32Type>(&batch, "Hull.armour")[row], armour);
        assert_eq!(batch["Moored"].as_boolean().value(row), armour.is_some());
    }
}

#[test]
fn the_whole_world_is_its_state() {
    #[derive(Component, Data, Clone)]
    #[component(transient)]
    struct Sprite(u8);
    #[derive(Component, Data, Clone)]
    struct Fuse(Duration);

    let mut world = new_world();
    let ship = world.spawn((Fuse(Duration::from_millis(1500)), Disabled, Sprite(1)));
    let spark = world.spawn((Transient, Moored));
    world.relate(spark, ChildOf, ship).unwrap();
    world.set_key(spark, "spark").unwrap();
    let batch = Export::world().to_batch(&world).unwrap();
    assert_eq!(names(&batch), ["entity", "Fuse", "sheaf::Disabled"]);
    assert_eq!(numbers::<Decimal128Type>(&batch, "Fuse"), [Some(1_500_000_000)]);
}

#[test]
fn text_formats_are_as_the_manual_says() {
    let mut world = new_world();
    let port = world.spawn(Name("=cmd".into()));
    let order = Order::Sail { knots: 0.1, to: Some(port) };
    let ship = world.spawn_child(port, (Position { x: -1.5, y: 1e20 }, order)).unwrap();
    world.relate(ship, Escorts { distance: 4.0 }, port).unwrap();

    let csv = String::from_utf8(written(&world, Format::Csv)).unwrap();
    let mut lines: Vec<_> = csv.lines().collect();
    lines[1..].sort_unstable();
    let expected = [
        "\u{feff}entity,Name,Order,Position.x,Position.y,ChildOf,ChildOf.order,Escorts,Escorts.order,Escorts.value",
        "0v1,'=cmd,,,,,,,,",
        r#"1v1,,"{""variant"":""Sail"",""Sail"":{""knots"":0.1,""to"":""0v1""}}",-1.5,1e20,0v1,0,"[""0v1""]",[0],"[{""distance"":4.0}]""#,
    ];
    assert_eq!(lines, expected);
    let json = String::from_utf8(written(&world, Format::JsonLines)).unwrap();
    assert!(
        json.contains(r#"{"entity":"0v1","Name":"=cmd","Order":null,"Position.x":null,"#),
        "{json}"
    );
}

#[test]
fn batches_cut_large_tables_and_follow_sparse_components() {
    #[derive(Component, Data, Clone)]
    #[component(sparse)]
    struct Marked(u32);
    #[derive(Component, Data, Clone)]
    #[component(sparse)]
    struct Flagged;

    let mut world = new_world();
    let positions = (0..70_000).map(|row| Position { x: 0.0, y: row as f32 });
    let entities: Vec<_> = world.spawn_batch(positions).collect();
    for row in [69_999, 3, 65_540, 4] {
        world.insert(entities[row], Marked(row as u32)).unwrap();
        world.insert(entities[row - 2], Flagged).unwrap();
    }
    let batches: Vec<_> = Export::world().batches(&world).unwrap().map(Result::unwrap).collect();
    assert_eq!(Vec::from_iter(batches.iter().map(|batch| batch.num_rows())), [65_536, 4_464]);
    let ys = batches.iter().flat_map(|batch| numbers::<Float32Type>(batch, "Position.y"));
    assert!(ys.eq((0..70_000).map(|row| Some(row as f32))));
    let marks = batches.iter().flat_map(|batch| numbers::<UInt32Type>(batch, "Marked")).enumerate();
    let marks: Vec<_> = marks.filter_map(|(row, mark)| Some((row, mark?))).collect();
    assert_eq!(marks, [(3, 3), (4, 4), (65_540, 65_540), (69_999, 69_999)]);
    let flags = batches.iter().flat_map(|batch| batch["Flagged"].as_boolean().values()).enumerate();
    assert!(flags.filter(|flag| flag.1).map(|flag| flag.0).eq([1, 2, 65_538, 69_997]));
}

#[test]
fn nothing_is_left_out_silently() {
    #[derive(Component)]
    struct Socket(#[expect(dead_code)] u8);

    let mut world = new_world();
    world.spawn((Socket(1), Moored));
    let error = Export::world().to_batch(&world).unwrap_err().to_string();
    assert!(error.starts_with("the component `Socket` is not `Data`"), "{error}");
    let socket = world.component_id::<Socket>();
    let export = Export::world().without([socket]);
    assert_eq!(names(&export.to_batch(&world).unwrap()), ["entity", "Moored"]);

    let twin = world.define_component(Schema::record("Moored")).unwrap();
    world.spawn_values([(twin, Value::record([]))]).unwrap();
    let error = export.to_batch(&world).unwrap_err().to_string();
    assert!(error.starts_with("column `Moored`: two columns"), "{error}");
    let foreign = Export::world().components([twin]).to_batch(&World::new());
    assert!(matches!(foreign, Err(Error::World(sheaf_ecs::Error::ForeignComponent { .. }))));
}

#[test]
fn members_of_an_archetype_stay_members() {
    #[archetype]
    struct Barge {
        position: Position,
        follows: Follows,
    }

    let mut world = new_world();
    let tug = world.spawn(Moored);
    Barge { position: Position { x: 1.0, y: 2.0 }, follows: Follows(tug) }.spawn(&mut world);
    let mut copy = new_world();
    spawn(&mut copy, written(&world, Format::Csv)).unwrap();
    assert_eq!(copy.query::<Entity>().filter::<Exactly<Barge>>().count(), 1);
    assert_eq!(copy.query::<&Barge>().count(), 1);
}

#[test]
fn exporting_changes_nothing_and_reads_a_snapshot_too() {
    let mut world = new_world();
    let ship = world.spawn(Position { x: 1.0, y: 2.0 });
    let snapshot = world.snapshot().unwrap();
    let checksum = world.checksum().unwrap();
    let batch = Export::world().to_batch(&world).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);
    world.get_mut::<Position>(ship).unwrap().x = 9.0;
    assert_eq!(numbers::<Float32Type>(&batch, "Position.x"), [Some(1.0)]);
    assert_eq!(Export::world().to_batch(snapshot.world()).unwrap(), batch);
}

#[test]
fn a_file_is_never_replaced_and_an_empty_world_has_one_too() {
    let folder = tempfile::tempdir().unwrap();
    let mut world = new_world();
    for format in Format::ALL {
        let path = folder.path().join(format.extension());
        Export::world().write_to_path(&world, &path, *format).unwrap();
        // An empty file is also what a failed export leaves, so it does not pass for a table.
        match Import::from_path(&path, &world) {
            Ok(import) => assert_eq!(import.spawn(&mut world).unwrap(), []),
            Err(_) => assert_eq!(*format, Format::JsonLines),
        }
        std::fs::write(&path, "mine").unwrap();
        let error = Export::world().write_to_path(&world, &path, *format).unwrap_err();
        assert!(error.to_string().contains("it exists already"), "{error}");
        assert_eq!(std::fs::read(&path).unwrap(), b"mine");
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), Format::ALL.len());
}

#[test]
fn a_full_disk_is_an_error_in_every_format() {
    let mut world = new_world();
    world.spawn_batch((0..5000).map(|row| Position { x: row as f32, y: 0.0 }));
    for format in Format::ALL {
        let error = Export::world().write(&world, &mut [0; 100][..], *format).unwrap_err();
        let Error::Io { source, .. } = error else { panic!("{error}") };
        assert_eq!(source.kind(), std::io::ErrorKind::WriteZero, "{format:?}");
    }
}
