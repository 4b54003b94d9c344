//! Opening a store takes nothing from it, whichever build does so.

use sheaf_ecs::{Error, Value};

use super::*;

/// Declares a newer and an older build's type of each kind. The older ones lack `gems`.
macro_rules! builds {
    ($($derive:ident $newer:ident $older:ident $name:literal),*) => {$(
        #[derive($derive, Data, Clone, Default)]
        #[data(name = $name)]
        struct $newer { gold: u32, gems: u32 }
        #[derive($derive, Data, Clone, Default)]
        #[data(name = $name)]
        struct $older { gold: u32 }
    )*};
}
builds!(
    Component NewPurse OldPurse "Purse",
    Resource NewVault OldVault "Vault",
    Relation NewLoan OldLoan "Loan",
    Event NewTip OldTip "Tip",
    Local NewStash OldStash "Stash"
);

const GEMS: [&str; 5] = ["Loan.gems", "Purse.gems", "Stash.gems", "Tip.gems", "Vault.gems"];

fn newer_world() -> World {
    let mut world = World::new();
    let ada = world.spawn(NewPurse { gold: 1, gems: 500 });
    world.insert_resource(NewVault { gold: 2, gems: 500 });
    world.relate(ada, NewLoan { gold: 3, gems: 500 }, ada).unwrap();
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, |mut stash: Local<NewStash>| stash.gems = 500);
    schedule.run(&mut world, Duration::ZERO).unwrap();
    world.send_event(NewTip { gold: 4, gems: 500 });
    world
}

fn older_world() -> World {
    let mut world = World::new();
    world.spawn(OldPurse { gold: 9 });
    world.register_resource::<OldVault>().unwrap();
    world.register_relation::<OldLoan>().unwrap();
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, |_: Local<OldStash>| {});
    schedule.run(&mut world, Duration::ZERO).unwrap();
    world.send_event(OldTip { gold: 9 });
    world
}

/// A closed store of `world`.
fn stored(mut world: World) -> Disk {
    let disk = Disk::default();
    open(&disk, Durability::Immediate, &mut world).unwrap().close().unwrap();
    disk
}

/// The other builds' types are linked into this program too, so only those of `world` count.
fn open_retiring(disk: &Disk, names: &[&str], world: &mut World) -> sheaf_ecs::Result<Store> {
    let options = names
        .iter()
        .fold(Store::options().registered_only(), |options, name| options.retire(*name));
    options.open_backend(disk.clone(), world)
}

fn world_with<B: Bundle>() -> World {
    let mut world = World::new();
    world.register::<B>().unwrap();
    world
}

/// Asserts that `world` is refused for exactly these names, with no effect, until it retires them.
#[track_caller]
fn assert_needs_retiring(disk: &Disk, mut world: World, expected: &[&str]) {
    let written = disk.written();
    let before = bytes(&world);
    match open_retiring(disk, &[], &mut world) {
        Err(Error::NotRetired { names, .. }) => assert_eq!(*names, *expected),
        other => panic!("{other:?}"),
    }
    assert!(disk.written() == written && bytes(&world) == before);
    let store = open_retiring(disk, expected, &mut world).unwrap();
    assert_eq!(store.recovered().unwrap().dropped(), expected);
}

#[test]
fn a_field_that_the_program_lacks_is_refused_in_every_kind_of_type() {
    let disk = stored(newer_world());
    assert_needs_retiring(&disk, older_world(), &GEMS);
    let refused = open_retiring(&disk, &GEMS[1..], &mut older_world());
    assert_fails(refused, &["would drop `Loan.gems`\n", "retire(\"Loan.gems\")"]);
    assert_same(&recovered(&disk), &newer_world());
}

#[test]
fn retired_data_goes_with_the_first_commit_that_succeeds() {
    for operation in 0.. {
        let disk = stored(newer_world());
        let mut world = older_world();
        let mut store = open_retiring(&disk, &GEMS, &mut world).unwrap();
        store.flush().unwrap();
        world.get_mut::<OldPurse>(nth(0)).unwrap().gold = 7;
        disk.fail(operation, 1, true);
        let has_failed = store.persist(&mut world).is_err();
        if has_failed {
            assert_same(&recovered(&disk), &newer_world());
            store.persist(&mut world).unwrap();
        }
        let mut again = older_world();
        open_retiring(&disk.after_crash(&mut || false), &[], &mut again).unwrap();
        assert_same(&again, &world);
        if !has_failed {
            assert!(operation > 3);
            break;
        }
    }
}

#[test]
fn a_newer_build_that_commits_nothing_leaves_the_store_to_the_older_one() {
    #[derive(Component, Data)]
    #[data(name = "Wallet", alias = "Purse", version = 2, migrate = |_, _| Ok::<(), Error>(()))]
    struct Wallet {
        gold: u64,
        pearls: u64,
    }

    let mut source = World::new();
    source.spawn(OldPurse { gold: 9 });
    let save = bytes(&source);
    let disk = stored(source);
    let mut newer = world_with::<Wallet>();
    let mut store = open_retiring(&disk, &[], &mut newer).unwrap();
    store.transaction(&mut newer).despawn(nth(0)).unwrap();
    store.close().unwrap();
    assert!(bytes(&recovered(&disk)) == save);

    // A commit with no change brings the store up to date.
    open_retiring(&disk, &[], &mut newer).unwrap().persist(&mut newer).unwrap();
    assert!(bytes(&recovered(&disk)) == bytes(&newer));
}

#[test]
fn fields_are_found_at_any_depth() {
    #[derive(Data)]
    #[data(name = "Gift")]
    enum NewGift {
        Sack { purses: Vec<Option<NewPurse>>, label: String },
    }
    #[derive(Data)]
    #[data(name = "Gift")]
    enum OldGift {
        Sack { purses: Vec<Option<OldPurse>> },
    }
    #[derive(Component, Data)]
    #[data(name = "Sleigh")]
    struct NewSleigh(NewGift);
    #[derive(Component, Data)]
    #[data(name = "Sleigh")]
    struct OldSleigh(OldGift);

    let mut source = World::new();
    let purses = vec![Some(NewPurse { gold: 1, gems: 500 })];
    source.spawn(NewSleigh(NewGift::Sack { purses, label: "Ada".into() }));
    let lost = ["Gift::Sack.label", "Purse.gems"];
    assert_needs_retiring(&stored(source), world_with::<OldSleigh>(), &lost);
}

#[test]
fn a_lost_variant_or_a_narrower_number_is_refused() {
    #[derive(Component, Data)]
    #[data(name = "Prize")]
    enum Prize {
        Coins(u64),
        Crown,
    }
    #[derive(Component, Data)]
    #[data(name = "Prize")]
    enum Uncrowned {
        Coins(u64),
    }
    #[derive(Component, Data)]
    #[data(name = "Prize")]
    enum Narrow {
        Coins(u8),
        Crown,
    }

    let mut source = World::new();
    source.spawn_batch([Prize::Coins(500), Prize::Crown]);
    let disk = stored(source);
    let written = disk.written();
    assert_fails(open_retiring(&disk, &[], &mut world_with::<Uncrowned>()), &["`Crown`"]);
    assert_fails(open_retiring(&disk, &[], &mut world_with::<Narrow>()), &["Prize::Coins", "`u8`"]);
    assert_eq!(disk.written(), written);
}

#[test]
fn what_a_migration_leaves_behind_or_rounds_is_refused_but_not_what_it_removes() {
    #[derive(Component, Data)]
    #[data(name = "Ingot")]
    struct OldIngot {
        carats: f64,
        grams: f64,
        mint: u8,
        stamp: u8,
    }
    #[derive(Component, Data)]
    #[data(name = "Ingot", version = 2, migrate = remove_stamp)]
    struct NewIngot {
        carats: f32,
        grams: f32,
    }
    fn remove_stamp(_: u32, ingot: &mut Value) -> sheaf_ecs::Result<()> {
        ingot.fields_mut().map(|fields| _ = fields.remove("stamp"))
    }

    let mut source = World::new();
    source.spawn(OldIngot { carats: 24.0, grams: 0.1, mint: 1, stamp: 2 });
    let lost = ["Ingot.grams", "Ingot.mint"];
    assert_needs_retiring(&stored(source), world_with::<NewIngot>(), &lost);
}

#[test]
fn a_type_that_is_transient_or_gone_must_be_retired() {
    #[derive(Component)]
    #[component(transient, name = "Purse")]
    struct PassingPurse;

    let mut source = World::new();
    source.spawn(NewPurse::default());
    assert_needs_retiring(&stored(source), world_with::<PassingPurse>(), &["Purse"]);

    let disk = stored(newer_world());
    let gone = ["Loan", "Purse", "Stash", "Tip", "Vault"];
    let mut world = World::new();
    let refused = open_retiring(&disk, &gone[1..], &mut world);
    assert_fails(refused, &["the store has the unknown relation `Loan`", "retire(\"Loan\")"]);
    let mut store = open_retiring(&disk, &gone, &mut world).unwrap();
    assert_eq!(store.recovered().unwrap().dropped(), gone);
    store.persist(&mut world).unwrap();
    drop(store);
    let mut again = World::new();
    open_retiring(&disk, &[], &mut again).unwrap();
    assert!(again.contains(nth(0)));
}

#[cfg(feature = "serde")]
mod through_serde {
    use std::collections::{BTreeMap, BinaryHeap, HashSet};

    use serde::{Deserialize, Serialize};

    use super::*;

    #[derive(Serialize, Deserialize, Default)]
    struct NewLoot {
        coins: u32,
        gems: u32,
        weight: f64,
    }
    #[derive(Serialize, Deserialize, Default)]
    struct OldLoot {
        #[serde(alias = "coins")]
        gold: u64,
        weight: f32,
    }
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Find<L> {
        Chest { loot: L },
    }

    #[test]
    fn what_a_serde_type_passes_over_or_rounds_is_refused() {
        #[derive(Component, Resource, Data)]
        #[data(name = "Hoard")]
        struct NewHoard {
            #[data(serde)]
            finds: BTreeMap<String, Vec<Find<NewLoot>>>,
        }
        #[derive(Component, Resource, Data)]
        #[data(name = "Hoard")]
        struct OldHoard {
            #[data(serde)]
            finds: BTreeMap<String, Vec<Find<OldLoot>>>,
        }

        let hoard = || {
            let loot = NewLoot { coins: 1, gems: 500, weight: 0.1 };
            NewHoard { finds: [("cave".into(), vec![Find::Chest { loot }])].into() }
        };
        let lost = ["Hoard.finds.loot.gems", "Hoard.finds.loot.weight"];
        let mut source = World::new();
        source.spawn(hoard());
        assert_needs_retiring(&stored(source), world_with::<OldHoard>(), &lost);

        let mut source = World::new();
        source.insert_resource(hoard());
        let mut older = World::new();
        older.register_resource::<OldHoard>().unwrap();
        assert_needs_retiring(&stored(source), older, &lost);
    }

    #[test]
    fn losses_are_found_in_ordered_maps_and_in_flattened_and_emptied_structs() {
        #[derive(Serialize, Deserialize, Default)]
        struct Nothing {}
        #[derive(Serialize, Deserialize, Default)]
        struct Flat<L> {
            #[serde(flatten)]
            loot: L,
        }
        #[derive(Component, Data)]
        #[data(name = "Convoy")]
        struct NewConvoy {
            #[data(serde)]
            carts: indexmap::IndexMap<u32, Flat<NewLoot>>,
            #[data(serde)]
            mule: OldLoot,
        }
        #[derive(Component, Data)]
        #[data(name = "Convoy")]
        struct OldConvoy {
            #[data(serde)]
            carts: indexmap::IndexMap<u32, Flat<OldLoot>>,
            #[data(serde)]
            mule: Nothing,
        }

        let cart = |number| (number, Flat { loot: NewLoot { coins: 1, gems: 500, weight: 2.0 } });
        let mut source = World::new();
        source.spawn(NewConvoy { carts: [3, 1, 2].map(cart).into(), mule: OldLoot::default() });
        let lost = ["Convoy.carts.gems", "Convoy.mule.gold", "Convoy.mule.weight"];
        assert_needs_retiring(&stored(source), world_with::<OldConvoy>(), &lost);
    }

    #[test]
    fn a_serde_type_that_reorders_or_recomputes_opens_its_own_store() {
        #[derive(Serialize, Deserialize, PartialEq, Eq, Hash)]
        enum Deed {
            Won { wars: u32 },
            Built { walls: u32 },
        }
        #[derive(Serialize, Deserialize, Default)]
        struct Annals {
            deeds: HashSet<Deed>,
            years: BinaryHeap<u32>,
            #[serde(skip_deserializing)]
            index: BTreeMap<String, u32>,
            #[serde(skip_deserializing)]
            mean: f64,
        }
        #[derive(Resource, Data)]
        struct Chronicle(#[data(serde)] Annals);

        let deeds = (0..20).flat_map(|n| [Deed::Won { wars: n }, Deed::Built { walls: n }]);
        let index = [("wars".into(), 20)].into();
        let annals = Annals { deeds: deeds.collect(), years: (0..20).collect(), index, mean: 0.1 };
        let mut source = World::new();
        source.insert_resource(Chronicle(annals));
        assert_eq!(recovered(&stored(source)).resource::<Chronicle>().unwrap().0.deeds.len(), 40);
    }
}
