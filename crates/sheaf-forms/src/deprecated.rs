//! What is deprecated warns where it is used, and not where it is declared.

use ecs::prelude::*;

#[derive(Component, Data, Clone, Copy, Default)]
struct Hull(u8);

/// These need no `allow`, as they would not with a standard derive.
mod declarations {
    #![forbid(deprecated)]
    #![expect(dead_code)]

    use super::*;

    #[deprecated]
    #[derive(Component, Resource, Relation, Event, Local, Data, Clone)]
    struct Everything {
        armour: u8,
        spare: Option<Box<Self>>,
    }

    #[deprecated]
    #[derive(Component, Data, Clone, Copy)]
    #[component(soa)]
    struct Columns(u8, #[deprecated] u8);

    #[deprecated]
    #[derive(Component)]
    struct Tag;

    #[deprecated]
    #[derive(Bundle, Clone, Default)]
    #[bundle(prefab = "old")]
    struct Ship(Hull, #[deprecated] Option<Hull>);

    #[deprecated]
    #[derive(SystemParam)]
    struct Clock<'w>(#[deprecated] Res<'w, Time>);

    #[derive(Component, Split, Data, Clone, Copy)]
    struct Fields {
        #[deprecated]
        old: u8,
    }

    #[derive(Component, Data)]
    enum Variants {
        #[deprecated]
        Old(u8),
        New {
            #[deprecated]
            old: u8,
        },
    }

    #[mixin(Fields)]
    #[deprecated]
    #[derive(Component, Data)]
    struct Mixed;

    #[archetype]
    #[deprecated]
    struct Vessel {
        #[deprecated]
        hull: Hull,
    }
}

#[deprecated]
#[derive(Component, Data, Clone, Copy, Default)]
struct Plating {
    thickness: u8,
}

#[deprecated]
const THICKNESS: u8 = 7;

#[derive(Component, Data)]
#[component(requires(Plating))]
#[expect(deprecated)]
struct Refit(Plating);

#[derive(Data)]
struct Wall {
    #[expect(deprecated)]
    #[data(default = Plating { thickness: THICKNESS })]
    plating: Plating,
}

#[derive(Bundle)]
struct Hulk(#[expect(deprecated)] Plating);

#[mixin(Plating)]
#[derive(Component)]
#[expect(deprecated)]
struct Door;

#[test]
#[expect(deprecated)]
fn what_the_user_lets_pass_on_an_item_or_a_field_passes_in_the_output() {
    let mut world = World::new();
    let refit = world.spawn((Refit(Plating::default()), Door::new(1)));
    assert!(world.has::<Hulk>(refit));
    let wall = Wall::from_value(&Value::record([])).unwrap();
    assert_eq!(wall.plating.thickness, 7);
}
