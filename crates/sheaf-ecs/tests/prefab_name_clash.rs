//! Two bundles that claim one prefab name. They fail `register_all`, so they need their own binary.

use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Default)]
struct Hull;

#[derive(Bundle, Default)]
#[bundle(prefab = "ship")]
struct Sloop(Hull);

#[derive(Bundle, Default)]
#[bundle(prefab = "ship")]
struct Barge(Hull);

#[test]
fn both_bundles_are_named_in_an_order_that_linking_does_not_decide() {
    let mut world = World::new();
    let message = world.register_all().unwrap_err().to_string();
    let expected = "both `prefab_name_clash::Barge` and `prefab_name_clash::Sloop` claim the name";
    assert!(message.contains(expected), "{message}");
    assert!(world.prefabs().is_empty());
}
