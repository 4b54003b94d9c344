//! Components that take the fields of others.

#![deny(warnings)]

use sheaf_ecs::prelude::*;

#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
struct Tank {
    /// How full it is.
    #[data(range = 0.0..=100.0)]
    level: f32,
    #[data(alias = "size")]
    capacity: f32,
}

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Label {
    text: String,
}

#[mixin(Tank, Label)]
#[derive(Component, Data, Clone, Debug, Default, PartialEq)]
struct LeakyTank {
    drip: f32,
}

#[test]
fn sources_fields_come_in_order_before_the_structs_own() {
    let tank = LeakyTank::new(1.0, 2.0, "aft".into(), 3.0);
    assert_eq!(tank, LeakyTank { level: 1.0, capacity: 2.0, text: "aft".into(), drip: 3.0 });
    let shown = r#"LeakyTank { level: 1.0, capacity: 2.0, text: "aft", drip: 3.0 }"#;
    assert_eq!(format!("{tank:?}"), shown);
}

#[test]
fn a_mixed_component_is_not_its_source() {
    let mut world = World::new();
    let entity = world.spawn(LeakyTank::default());
    assert!(world.has::<LeakyTank>(entity) && !world.has::<Tank>(entity));
}

#[test]
fn it_converts_to_each_source_by_reference_and_by_value() {
    let tank = LeakyTank::new(1.0, 2.0, "aft".into(), 3.0);
    assert_eq!(Tank::from(&tank), Tank { level: 1.0, capacity: 2.0 });
    assert_eq!(Label::from(tank), Label { text: "aft".into() });
}

#[test]
fn docs_and_attributes_reach_the_schema() {
    let schema = LeakyTank::schema();
    let names: Vec<_> = schema.fields().iter().map(|field| field.name()).collect();
    assert_eq!(names, ["level", "capacity", "text", "drip"]);
    let level = schema.field("level").unwrap();
    assert_eq!((level.doc(), level.max()), ("How full it is.", Some(&Value::from(100.0f32))));
    assert_eq!(schema.field("capacity").unwrap().aliases(), ["size"]);

    let mut tank = LeakyTank::default();
    tank.set_path("text", "fore").unwrap();
    assert!(tank.set_path("level", 101.0f32).is_err());
    assert_eq!(LeakyTank::from_value(&tank.to_value().unwrap()).unwrap(), tank);
}

#[test]
fn attributes_pass_through_a_level_that_does_not_derive_data() {
    #[mixin(Tank)]
    #[derive(Component)]
    struct Middle;
    #[mixin(Middle)]
    #[derive(Component, Data)]
    struct Top;

    assert_eq!(Top::schema().field("capacity").unwrap().aliases(), ["size"]);
}

#[test]
fn soa_splits_mixed_in_fields_down_to_their_leaves() {
    #[derive(Split, Clone, Copy)]
    struct Point {
        x: f32,
        y: f32,
    }
    #[derive(Component)]
    struct Placed {
        at: Point,
    }
    #[mixin(Tank, Placed)]
    #[derive(Component, Clone, Copy)]
    #[component(soa)]
    struct Drum {
        drip: f32,
    }

    let mut world = World::new();
    let drum = world.spawn(Drum::new(5.0, 9.0, Point { x: 1.0, y: 0.0 }, 2.0));
    world.query_mut::<&mut Drum>().for_each_chunk(|drums| {
        drums.level[0] -= drums.drip[0];
        drums.at.y[0] = drums.at.x[0];
    });
    let drum = world.get::<Drum>(drum).unwrap();
    assert_eq!((drum.level, drum.at.y), (3.0, 1.0));
}

#[test]
fn five_levels_work_in_any_order_of_declaration() {
    macro_rules! level {
        ($name:ident, $source:ty, $field:ident) => {
            #[mixin($source)]
            #[derive(Component)]
            struct $name {
                $field: Option<u8>,
            }
        };
    }
    level!(Five, Four, e);
    level!(Two, One, b);
    level!(Four, Three, d);
    level!(One, Label, a);
    level!(Three, Two, c);

    let five = Five::new("x".into(), Some(1), Some(2), Some(3), Some(4), Some(5));
    assert_eq!((five.text.as_str(), five.a, five.e), ("x", Some(1), Some(5)));
    assert_eq!(Three::from(Four::from(five)).c, Some(3));
}

mod fuel {
    use super::*;

    #[derive(Clone, Debug, PartialEq)]
    pub struct Octane(pub u8);

    #[derive(Component)]
    pub struct Tank {
        pub(super) grade: Octane,
        sealed: bool,
    }

    impl Tank {
        pub fn is_sealed(&self) -> bool {
            self.sealed
        }
    }
}

mod water {
    #[derive(sheaf_ecs::Component)]
    pub struct Tank {
        pub salt: std::num::NonZeroU8,
    }
}

#[test]
fn sources_may_be_paths_and_renamed_imports_of_one_name() {
    use water::Tank as Ballast;
    #[mixin(fuel::Tank, Ballast)]
    #[mixin(self::Tank)]
    #[derive(Component)]
    struct Tanker;

    let tanker = Tanker::new(fuel::Octane(98), true, 3.try_into().unwrap(), 1.0, 2.0);
    let fuel = fuel::Tank::from(&tanker);
    assert!(fuel.is_sealed() && fuel.grade == fuel::Octane(98));
    assert_eq!((Ballast::from(&tanker).salt.get(), Tank::from(tanker).capacity), (3, 2.0));
}

#[test]
fn a_component_can_be_imported_from_a_module_that_glob_imports_its_namesake() {
    use fuel::Tank as FuelTank;
    #[mixin(FuelTank)]
    #[derive(Component)]
    struct Can;

    assert!(FuelTank::from(Can::new(fuel::Octane(95), true)).is_sealed());
}

#[test]
fn a_public_component_may_have_fields_of_private_types() {
    mod inner {
        use sheaf_ecs::prelude::*;

        #[derive(Clone, Default)]
        struct Secret(u8);
        #[derive(Component, Default)]
        pub struct Safe {
            secret: Secret,
            spare: Option<Box<Self>>,
        }
        #[mixin(Safe)]
        #[derive(Component, Default)]
        pub struct Vault;

        pub fn peek(vault: &Vault) -> (u8, bool) {
            (vault.secret.0, vault.spare.as_deref().is_some_and(|safe: &Safe| safe.spare.is_none()))
        }
    }
    assert_eq!(inner::peek(&inner::Vault::default()), (0, false));
}

#[test]
fn sources_and_mixers_may_be_generic() {
    #[derive(Component, Debug, PartialEq)]
    struct Slots<T, const N: usize = 2> {
        items: [T; N],
    }
    #[mixin(Slots<u8>)]
    #[derive(Component)]
    struct Pouch;
    #[mixin(Slots<T, 1>)]
    #[derive(Component, Clone)]
    struct Holster<T>
    where
        T: Default,
    {
        drawn: bool,
    }

    assert_eq!(Slots::from(Pouch::new([1, 2])), Slots { items: [1, 2] });
    let holster = Holster::new(['x'], true);
    assert!(holster.clone().drawn);
    assert_eq!(Slots::from(holster).items, ['x']);
}

#[test]
fn fields_that_cannot_be_cloned_only_rule_out_their_sources_conversion() {
    #[derive(Component)]
    struct Guarded {
        count: std::sync::Mutex<u8>,
    }
    #[mixin(Guarded, Label)]
    #[derive(Component)]
    struct Counter;
    impl Drop for Counter {
        fn drop(&mut self) {}
    }

    let counter = Counter::new(7.into(), "hits".into());
    assert_eq!(*counter.count.lock().unwrap(), 7);
    assert_eq!(Label::from(counter).text, "hits");
}

#[test]
fn packed_structs_cfg_and_raw_names_work() {
    #[derive(Component)]
    #[repr(C, packed)]
    struct Header {
        r#type: u8,
        #[cfg(false)]
        gone: Missing,
        length: Option<u32>,
    }
    #[mixin(Header)]
    #[derive(Component)]
    #[repr(C, packed)]
    struct Packet {
        #[cfg(false)]
        also_gone: Missing,
        sum: u16,
    }

    let packet = Packet::new(1, Some(2), 3);
    let header = Header::from(&packet);
    assert_eq!((header.r#type, { header.length }, { packet.sum }), (1, Some(2), 3));
}

#[test]
fn no_new_leaves_the_name_to_the_user() {
    #[mixin(Tank, no_new)]
    #[derive(Component)]
    struct Cask;
    impl Cask {
        fn new(capacity: f32) -> Self {
            Self { level: 0.0, capacity }
        }
    }
    assert_eq!(Cask::new(4.0).capacity, 4.0);
}

#[test]
fn a_component_may_have_the_name_of_a_derive() {
    #[derive(Component, Debug)]
    struct Resource {
        ore: u32,
    }
    #[derive(Resource)]
    struct Total(u32);
    #[mixin(Resource)]
    #[derive(Component)]
    struct Vein;

    assert_eq!(Total(Resource::from(Vein::new(8)).ore).0, 8);
}

#[test]
fn mixable_components_serve_other_crates_transitively() {
    #[mixin(sheaf_fixture::HeatedTank, sheaf_fixture::spare::Tank)]
    #[derive(Component, Data)]
    struct Boiler {
        bar: f32,
    }

    let boiler = Boiler::new(Default::default(), "Acme".into(), 400.0, 2, 9.0);
    assert_eq!((boiler.level.0, boiler.kelvin, boiler.stock, boiler.bar), (0.0, 400.0, 2, 9.0));
    let tank = sheaf_fixture::Tank::from(sheaf_fixture::HeatedTank::from(boiler));
    assert_eq!(tank.brand(), "Acme");
    assert_eq!(Boiler::schema().field("brand").unwrap().aliases(), ["maker"]);
}
