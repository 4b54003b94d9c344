//! Spawning from columns, and reading, writing and changing by lists of ids.

use std::sync::{Arc, Mutex};

use sheaf_ecs::Error;
use sheaf_ecs::runtime::Rows;

use super::*;

#[derive(Component, Data, Clone, Debug, PartialEq)]
#[component(requires(Mass = Mass(2.0)), name = "RowsShip")]
struct Ship {
    #[data(default = "nameless".to_owned())]
    name: String,
    #[data(range = 1..=5, default = 1)]
    decks: u8,
    size: [f32; 2],
}

fn spawn(world: &mut World, rows: &Rows<'_>) -> Vec<Entity> {
    world.spawn_rows(rows).unwrap().collect()
}

#[test]
fn a_batch_equals_the_same_spawns_one_by_one_in_every_storage() {
    let kelvins: Vec<f32> = (0..5000).map(|n| n as f32).collect();
    let labelled = || Definition::new(heat().field::<String>("label").default("warm")).tracked();
    for storage in 0..6 {
        let make = || {
            let mut world = World::new();
            let mut storages = every_storage().into_iter().chain([labelled(), labelled().sparse()]);
            let heat = world.define_component(storages.nth(storage).unwrap()).unwrap();
            let ids = [heat, world.component_id::<Spot>(), world.component_id::<Ship>()];
            // Freed ids are handed out again first.
            let early: Vec<_> = world.spawn_batch([(); 3]).collect();
            world.despawn_batch(&early).unwrap();
            world.push_state::<Playing>().unwrap();
            (world, ids)
        };
        let (mut batched, [heat, spot, ship]) = make();
        let since = batched.tick();
        let mut rows = Rows::new(kelvins.len());
        rows.column(heat, "kelvin", &kelvins).column(spot, "y", &kelvins);
        let ids = spawn(&mut batched, rows.column(ship, "size[1]", &kelvins));
        assert_eq!(
            matches(&batched, &DynamicQuery::new().added(heat).added(spot).since(since)),
            ids
        );
        assert_eq!(batched.get_column::<f32>(&ids, heat, "kelvin").unwrap(), kelvins);

        let (mut single, [heat, ..]) = make();
        for (&n, &id) in kelvins.iter().zip(&ids) {
            let ship = Ship { name: "nameless".into(), decks: 1, size: [0.0, n] };
            let mut bundle = DynamicBundle::new().with((Spot { x: 0.0, y: n }, ship));
            bundle.add_value(single.component_info(heat).unwrap(), kelvin(n)).unwrap();
            assert_eq!(single.spawn_dynamic(&mut bundle), id);
        }
        assert_eq!(batched.checksum().unwrap(), single.checksum().unwrap());
        assert_eq!(batched.query::<(&Mass, &Playing)>().iter().count(), kelvins.len());
    }
}

#[derive(Component, Data, Clone)]
struct Playing;

#[test]
fn cells_are_converted_and_inner_columns_override_outer_ones() {
    let mut world = World::new();
    let ship = world.component_id::<Ship>();
    let names = ["Ark".to_owned(), "Bee".to_owned()];
    let sizes = [Value::from([1, 2]), Value::from([3, 4])];
    let mut rows = Rows::new(2);
    rows.column(ship, "size[0]", &[8.0f64, 9.0]).column(ship, "size", &sizes);
    rows.column(ship, "name", &names).value(ship, Value::record([("decks", 4.into())]));
    let ids = spawn(&mut world, &rows);
    assert_eq!(
        world.get::<Ship>(ids[1]).unwrap(),
        &Ship { name: "Bee".into(), decks: 4, size: [9.0, 4.0] }
    );
    assert_eq!(world.get_column::<String>(&ids, ship, "name").unwrap(), names);
    assert_eq!(world.get_column::<f64>(&ids, ship, "decks").unwrap(), [4.0, 4.0]);

    rows = Rows::new(2);
    rows.column(ship, "decks", &[2u8, 2]).column(ship, "decks", &[3i64, 5]);
    world.set_rows(&ids, &rows).unwrap();
    assert_eq!(world.get_column::<u8>(&ids, ship, "decks").unwrap(), [3, 5]);
    assert_eq!(world.get::<Ship>(ids[0]).unwrap().name, "Ark");
    world.insert_rows(&ids, &rows).unwrap();
    assert_eq!(world.get::<Ship>(ids[0]).unwrap().name, "nameless");
}

#[test]
fn a_mistake_is_named_and_changes_nothing() {
    let mut world = World::new();
    let heat = world.define_component(heat()).unwrap();
    let [ship, opaque, transient] = [
        world.component_id::<Ship>(),
        world.component_id::<Opaque>(),
        world.component_id::<Transient>(),
    ];
    let foreign = World::new().component_id::<Mass>();
    let ids = spawn(&mut world, Rows::new(2).component(heat).component(ship));
    let bare = world.spawn(());
    let before = world.checksum().unwrap();
    let good = || Rows::new(2).column(heat, "kelvin", &[7.0f32, 8.0]).clone();
    let mistakes = [
        (good().column(heat, "level", &[9u8, 10]).clone(), "row 1 of the column `Heat.level`"),
        (good().column(ship, "decks", &[1u8, 0]).clone(), "from 1 to 5"),
        (
            good().column(ship, "decks", &[1.5f32, 2.0]).clone(),
            "row 0 of the column `RowsShip.decks`",
        ),
        (good().column(ship, "decks", &[1u8]).clone(), "has 1 cells for 2 rows"),
        (good().column(ship, "dekcs", &[1u8, 1]).clone(), "did you mean `decks`?"),
        (good().column(opaque, "", &[1u8, 1]).clone(), "is not `Data`"),
        (good().component(foreign).clone(), "another world"),
    ];
    for (rows, message) in &mistakes {
        let spawned = world.spawn_rows(rows).map(drop);
        for outcome in [spawned, world.insert_rows(&ids, rows), world.set_rows(&ids, rows)] {
            let error = outcome.unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
    let with_dead = [ids[0], Entity::DANGLING];
    assert!(matches!(
        world.set_rows(&[ids[0], bare], &good()),
        Err(Error::MissingComponent { .. })
    ));
    assert!(matches!(world.set_rows(&ids[..1], &good()), Err(Error::WrongLength { .. })));
    assert!(matches!(world.insert_rows(&with_dead, &good()), Err(Error::NoSuchEntity { .. })));
    assert!(matches!(
        world.insert_rows(&ids, good().component(transient)),
        Err(Error::TransientLater { .. })
    ));
    assert!(matches!(world.spawn_rows(&Rows::new(usize::MAX)), Err(Error::TooManyEntities { .. })));
    assert!(world.remove_ids_batch(&with_dead, &[heat]).is_err());
    assert!(world.despawn_batch(&with_dead).is_err());
    assert!(world.get_column::<f32>(&with_dead, heat, "kelvin").is_err());
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn observers_hear_of_each_entity_once_and_see_whole_values() {
    let mut world = World::new();
    let spot = world.component_id::<Spot>();
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = heard.clone();
    world.on_set::<Spot>(move |entity, world, commands| {
        let spot = *world.get::<Spot>(entity).unwrap();
        log.lock().unwrap().push([spot.x, spot.y]);
        commands.insert(entity, Mass(spot.x));
    });
    let ids = spawn(&mut world, Rows::new(2).column(spot, "x", &[1f32, 2.0]));
    let mut rows = Rows::new(2);
    world
        .set_rows(&ids, rows.column(spot, "x", &[3f32, 4.0]).column(spot, "y", &[5f32, 6.0]))
        .unwrap();
    assert_eq!(*heard.lock().unwrap(), [[1.0, 0.0], [2.0, 0.0], [3.0, 5.0], [4.0, 6.0]]);
    assert_eq!(world.get::<Mass>(ids[1]).unwrap(), &Mass(4.0));
}

#[test]
fn a_rollback_and_a_restore_undo_every_verb() {
    let mut world = World::new();
    let heat = world.define_component(heat().field::<String>("label").default("warm")).unwrap();
    let spot = world.component_id::<Spot>();
    let ids = spawn(&mut world, Rows::new(4).component(heat));
    let before = world.checksum().unwrap();
    let snapshot = world.snapshot().unwrap();
    let warmer = Rows::new(2).column(heat, "kelvin", &[1f32, 2.0]).clone();

    let mut transaction = world.transaction();
    transaction.spawn_rows(&warmer).unwrap();
    transaction.set_rows(&ids[..2], &warmer).unwrap();
    transaction.insert_rows(&ids[1..3], warmer.clone().component(spot)).unwrap();
    transaction.remove_ids_batch(&ids[2..], &[heat]).unwrap();
    transaction.despawn_batch(&[ids[3], ids[3]]).unwrap();
    assert_eq!(transaction.get_column::<f32>(&ids[..2], heat, "kelvin").unwrap(), [1.0, 1.0]);
    transaction.rollback();
    assert_eq!(matches(&world, &DynamicQuery::new().all([heat]).not([spot])), ids);
    assert_eq!(world.get_column::<f32>(&ids, heat, "kelvin").unwrap(), [0.0; 4]);

    world.restore(&snapshot).unwrap();
    world.set_rows(&ids[..2], &warmer).unwrap();
    assert_ne!(world.checksum().unwrap(), before);
    world.restore(&snapshot).unwrap();
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn transient_rows_stay_outside_the_state() {
    let mut world = World::new();
    let [mass, transient] = [world.component_id::<Mass>(), world.component_id::<Transient>()];
    let before = world.checksum().unwrap();
    let ids =
        spawn(&mut world, Rows::new(3).component(transient).column(mass, "0", &[1f32, 2.0, 3.0]));
    assert!(ids.iter().all(|id| id.is_transient()));
    assert_eq!(world.get_column::<f32>(&ids, mass, "0").unwrap(), [1.0, 2.0, 3.0]);
    assert_eq!(world.checksum().unwrap(), before);
}
