//! Types that `macro_rules!` makes, and fields under `#[cfg]`.

use ecs::prelude::*;

const WIDEST: u8 = 9;

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Hull(u8);

#[test]
fn every_part_of_a_type_may_be_a_macros_argument() {
    macro_rules! component {
        ($(#[$meta:meta])* $vis:vis $name:ident $label:literal $option:meta,
         $field:ident: $ty:ty, $range:expr, $needs:ty = $value:expr) => {
            $(#[$meta])*
            #[derive(Component, Data, Clone, Copy)]
            #[component(name = $label, $option, requires($needs = $value))]
            $vis struct $name where {
                #[data(range = $range, default = $crate::macro_made::WIDEST)]
                $vis $field: $ty,
            }
        };
    }
    component!(#[repr(C)] Beam "Ray" soa, width: u8, 1..=WIDEST, Hull = Hull(4));
    #[mixin(Beam)]
    #[derive(Component, Data)]
    struct Laser;

    let mut world = World::new();
    let beam = world.spawn(Beam::from(Laser::new(2)));
    assert_eq!(world.get::<Hull>(beam).unwrap(), &Hull(4));
    assert_eq!(Beam::schema().name(), "Ray");
    assert_eq!(Beam::schema().field("width").unwrap().max(), Some(&Value::from(WIDEST)));
}

#[test]
fn fields_may_come_from_inside_and_outside_a_macro() {
    macro_rules! declare {
        ($bundle:ident $archetype:ident $parameter:ident $field:ident, $part:ty, $inner:ty) => {
            #[derive(Bundle)]
            struct $bundle {
                own: $crate::public::Docked,
                $field: $part,
            }
            #[archetype(extends($crate::public::Vessel))]
            struct $archetype {
                $field: Hull,
            }
            #[derive(SystemParam)]
            struct $parameter<'w, P> {
                own: Res<'w, Time>,
                $field: $inner,
            }
        };
    }
    declare!(Ship Barge Timed extra, Option<Hull>, (P,));

    assert_eq!(Ship::new(crate::public::Docked).with_extra(Hull(1)).extra, Some(Hull(1)));
    assert_eq!(Barge::new(crate::public::Hull(1), Hull(2)).extra, Hull(2));
    World::new().run(|timed: Timed<'_, Commands<'_>>| _ = (timed.own, timed.extra)).unwrap();
}

#[test]
fn fields_and_variants_that_cfg_removes_are_not_there() {
    #[derive(Component, Data, Clone, Copy)]
    #[component(soa)]
    struct Tank {
        #[cfg(false)]
        gone: Missing,
        #[cfg(true)]
        #[cfg_attr(true, data(alias = "fill"))]
        level: u8,
    }
    #[derive(Data)]
    enum Valve {
        #[cfg(false)]
        Gone(Missing),
        Open(#[cfg(false)] Missing, u8),
    }
    #[mixin(Tank)]
    #[derive(Component, Data)]
    struct Drum {
        #[cfg(false)]
        level: Missing,
    }
    #[derive(Bundle)]
    struct Ship(#[cfg(false)] Missing, Hull);
    #[archetype]
    struct Vessel {
        #[cfg(false)]
        hull: Missing,
        #[cfg(true)]
        hull: Hull,
    }
    #[derive(SystemParam)]
    struct Clock<'w>(#[cfg(false)] Missing, Res<'w, Time>);

    assert_eq!(Tank::from(Drum::new(3)).level, 3);
    assert_eq!(Drum::schema().field("level").unwrap().aliases(), ["fill"]);
    assert!(matches!(Valve::from_value(&Valve::Open(5).to_value().unwrap()), Ok(Valve::Open(5))));
    assert_eq!(Ship::new(Hull(1)).0, Vessel::new(Hull(1)).hull);
    World::new().run(|clock: Clock<'_>| _ = clock.0).unwrap();
}
