//! Restricted visibility, on types and on fields.

use ecs::prelude::*;

mod fleet {
    pub(super) mod parts {
        use ecs::prelude::*;

        #[derive(Component, Data, Clone, Copy, Default)]
        struct Secret(u8);

        #[derive(Component, Resource, Data, Clone, Copy, Default)]
        #[component(soa)]
        pub(in crate::visibility) struct Body {
            pub(in crate::visibility) mass: u8,
            pub(super) drag: u8,
            pub(self) spin: u8,
        }

        #[derive(Bundle, Default)]
        pub(in crate::visibility) struct Ship {
            pub(in super::super) body: Body,
            secret: Secret,
        }

        #[archetype]
        pub(in crate::visibility) struct Vessel {
            pub(in crate::visibility) body: Body,
        }
    }
}

use fleet::parts::{Body, Ship, Vessel};

#[test]
fn views_and_slices_show_the_fields_that_the_type_does() {
    let mut world = World::new();
    let ship = world.spawn(Ship::default());
    world.query_mut::<&mut Body>().for_each_chunk(|bodies| bodies.mass[0] = 4);
    assert_eq!(world.get::<Ship>(ship).unwrap().body.mass, 4);
}

#[test]
fn a_restricted_type_can_be_a_source_or_a_parent() {
    #[mixin(Body)]
    #[derive(Component)]
    struct Heavy;
    #[archetype(extends(Vessel))]
    struct Tug;

    assert_eq!(Tug::new(Heavy::new(1, 2, 3).into()).body.mass, 1);
}
