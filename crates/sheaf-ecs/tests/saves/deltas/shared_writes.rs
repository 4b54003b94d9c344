//! Every copy of a world sees a write through `&` to a `serde` field.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Serialize, Deserialize, Default)]
struct Counter(AtomicU32);

impl Clone for Counter {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

#[derive(Data, Clone, Default)]
struct Meter(#[data(serde)] Counter);

#[derive(Component, Data, Clone, Default)]
#[component(tracked)]
struct Odometer(Meter);

#[derive(Component, Data, Clone, Default)]
#[component(sparse)]
struct SpareOdometer(Meter);

#[derive(Data, Clone)]
enum Dial {
    Fitted(Option<Box<Meter>>),
}

#[derive(Component, Data, Clone)]
struct Dashboard(Vec<Dial>);

#[derive(Resource, Data, Clone, Default)]
struct TotalMiles(Meter);

#[derive(Relation, Data, Clone, Default)]
struct Ferries(Meter);

/// The entity that has every kind of counter. It lies beyond the first chunk of its table.
const METERED: u32 = 2500;

fn metered() -> World {
    let mut world = World::new();
    let dashboard = Dashboard(vec![Dial::Fitted(Some(Box::default()))]);
    world.spawn_batch(vec![(Odometer::default(), dashboard); 2600]);
    world.insert(nth(METERED), SpareOdometer::default()).unwrap();
    world.relate(nth(METERED), Ferries::default(), nth(0)).unwrap();
    world.insert_resource(TotalMiles::default());
    world
}

fn counters(world: &World) -> [&AtomicU32; 5] {
    let ship = nth(METERED);
    let Dial::Fitted(nested) = &world.get::<Dashboard>(ship).unwrap().0[0];
    let meters = [
        &world.get::<Odometer>(ship).unwrap().0,
        &world.get::<SpareOdometer>(ship).unwrap().0,
        nested.as_deref().unwrap(),
        &world.resource::<TotalMiles>().unwrap().0,
        &world.relations::<Ferries>().get(ship, nth(0)).unwrap().0,
    ];
    meters.map(|meter| &meter.0.0)
}

fn readings(world: &World) -> [u32; 5] {
    counters(world).map(|counter| counter.load(Relaxed))
}

#[test]
fn a_delta_and_a_checksum_agree_with_a_save() {
    let mut pair = Pair::of(metered());
    let empty = pair.feed.delta(&pair.source).unwrap();
    pair.replica.apply(&mut pair.copy, &empty).unwrap();
    assert_eq!(empty.len(), 40);
    for place in 0..5 {
        let before = pair.source.checksum().unwrap();
        counters(&pair.source)[place].store(7, Relaxed);
        assert_ne!(pair.source.checksum().unwrap(), before);
        assert_fails(pair.feed.bookmark(&pair.source), &["changed since"]);
        let delta = pair.feed.delta(&pair.source).unwrap();
        pair.replica.apply(&mut pair.copy, &delta).unwrap();
        assert_eq!(readings(&pair.copy), readings(&pair.source));
    }
    let saved = loaded(&bytes(&pair.source));
    assert_eq!(readings(&saved), [7; 5]);
    assert_eq!(saved.checksum().unwrap(), pair.source.checksum().unwrap());
}

#[cfg(feature = "store")]
#[test]
fn a_store_holds_what_a_save_holds() {
    let path = crate::files::folder("shared_writes").join("store");
    let mut world = metered();
    let mut store = Store::open(&path, &mut world).unwrap();
    counters(&world).iter().for_each(|counter| counter.store(7, Relaxed));
    store.persist(&mut world).unwrap();
    store.close().unwrap();
    let mut later = World::new();
    later.loader().load_store(&path).unwrap();
    assert_eq!(readings(&later), [7; 5]);
}

#[test]
fn a_snapshot_holds_the_write_and_a_restore_undoes_it() {
    let mut world = metered();
    let before = world.snapshot().unwrap();
    counters(&world).iter().for_each(|counter| counter.store(7, Relaxed));
    let after = world.snapshot().unwrap();
    for (snapshot, reading) in [(&after, 7), (&before, 0), (&before, 0), (&after, 7)] {
        counters(&world).iter().for_each(|counter| counter.store(9, Relaxed));
        world.restore(snapshot).unwrap();
        assert_eq!(readings(&world), [reading; 5]);
    }
}

#[test]
fn a_field_that_promises_no_shared_writes_is_read_only_after_a_stamp() {
    static READS: AtomicU32 = AtomicU32::new(0);

    #[derive(Deserialize, Default)]
    struct Watched(u8);

    impl Serialize for Watched {
        fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            READS.fetch_add(1, Relaxed);
            out.serialize_newtype_struct("Watched", &self.0)
        }
    }

    #[derive(Component, Data)]
    struct Logbook(#[data(serde, no_shared_writes)] Watched);

    let mut source = World::new();
    let ship = source.spawn(Logbook(Watched(1)));
    let mut pair = Pair::of(source);
    let checksum = pair.source.checksum().unwrap();
    let reads = READS.load(Relaxed);
    let delta = pair.feed.delta(&pair.source).unwrap();
    assert_eq!(pair.source.checksum().unwrap(), checksum);
    assert_eq!(READS.load(Relaxed), reads);

    pair.replica.apply(&mut pair.copy, &delta).unwrap();
    pair.source.get_mut::<Logbook>(ship).unwrap().0.0 = 2;
    pair.sync();
    assert_ne!(pair.source.checksum().unwrap(), checksum);
}
