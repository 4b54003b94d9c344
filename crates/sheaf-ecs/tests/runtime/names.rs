//! What a world knows about its types, and finding them by name.

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

#[derive(Component, Data, Clone)]
#[data(name = "Lighthouse", alias = "Pharos", alias = "Torch")]
struct Beacon(f32);

#[derive(Component)]
struct Torch;

#[derive(Component, Data)]
#[component(data)]
struct Crate<T>(T);

#[derive(Resource, Data)]
#[data(alias = "Points")]
struct Tally(u32);

#[derive(Relation, Data)]
#[data(alias = "Pulls")]
struct Tows(f32);

mod other {
    #[derive(sheaf_ecs::Component)]
    pub struct Torch;
    #[derive(sheaf_ecs::Component)]
    pub struct Disabled;
}

#[test]
fn derives_detect_data_and_share_its_name() {
    let mut world = World::new();
    world.register::<(Beacon, Torch, Crate<u8>)>().unwrap();
    let beacon = world.component_info_of::<Beacon>().unwrap();
    assert_eq!((beacon.name(), beacon.schema()), ("Lighthouse", Some(Beacon::schema())));
    assert!(beacon.is_clone());
    assert_eq!(world.component_info_of::<Torch>().unwrap().schema(), None);
    assert_eq!(world.component_named("Crate<u8>").unwrap().schema().unwrap().name(), "Crate<u8>");
}

#[test]
fn a_name_wins_over_an_alias_and_a_shared_name_is_an_error_when_looked_up() {
    let mut world = World::new();
    world.register::<Beacon>().unwrap();
    assert_eq!(world.component_named("Torch").unwrap().name(), "Lighthouse");
    world.register::<Torch>().unwrap();
    assert_eq!(world.component_named("Torch").unwrap().name(), "Torch");
    world.spawn((Torch, other::Torch));
    let error = world.component_named("Torch").unwrap_err().to_string();
    assert!(error.contains("other::Torch") && error.contains("name = "), "{error}");
    let error = world.component_named("Lighthuose").unwrap_err().to_string();
    assert_eq!(error, "unknown component `Lighthuose`\nhelp: did you mean `Lighthouse`?");
}

#[test]
fn built_in_tags_are_data_under_names_of_their_own() {
    let mut world = World::new();
    world.register::<(Paused, Stateless, other::Disabled)>().unwrap();
    for name in ["sheaf::Disabled", "sheaf::Paused", "sheaf::Stateless"] {
        assert_eq!(world.component_named(name).unwrap().schema().unwrap().name(), name);
    }
    assert!(world.component_named("Disabled").unwrap().schema().is_none());
}

#[test]
fn resources_and_relations_are_found_by_name_with_their_schemas() {
    let mut world = World::new();
    assert!(matches!(world.resource_named("Tally"), Err(Error::NoSuchType { .. })));
    world.register_all().unwrap();
    assert!(!world.has_resource::<Tally>());
    assert_eq!(world.resource_named("Points").unwrap().schema(), Some(Tally::schema()));
    assert!(world.resource_types().is_sorted_by_key(|info| info.name()));
    assert_eq!(world.relation_named("Pulls").unwrap().schema(), Some(Tows::schema()));
}
