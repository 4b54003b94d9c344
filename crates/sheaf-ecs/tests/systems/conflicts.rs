//! Which parameters one system can hold together.

use super::*;
use crate::fixtures::*;

#[derive(Bundle)]
struct Ship {
    hull: Hull,
    name: Name,
}

#[derive(Component)]
#[component(tracked)]
struct Fuel(u32);

/// The error for a system with these parameters, if there is one.
macro_rules! refusal {
    ($($param:ty),*) => {
        World::new().run(|$(_: $param),*| {}).err().map(|error| error.to_string())
    };
}

#[test]
fn a_conflict_names_the_system_the_parameters_and_the_way_out() {
    fn steer(_: Query<&mut Position>, _: Res<Time>, _: Query<&Position>) {}
    let mut schedule = schedule_of(Phase::Update, steer.into_systems());
    let expected = "system `steer` borrows `Position` mutably in its 1st parameter \
                    and reads `Position` in its 3rd parameter\n\
                    help: merge the two queries, make them disjoint with `With` and `Without`, \
                    or put both in a `ParamSet`";
    assert_eq!(error_of(schedule.check()), expected);
    let mut world = World::new();
    assert_eq!(error_of(schedule.run(&mut world, FRAME)), expected);
    assert_eq!(error_of(world.run(steer)), expected);
    assert!(!world.has_resource::<Time>(), "nothing has changed");

    assert_eq!(schedule.remove(steer), 1);
    schedule.run(&mut world, FRAME).unwrap();
}

#[test]
fn real_disjointness_is_accepted() {
    let refusals = [
        refusal!(Query<&Hull>, Query<&Ship>),
        refusal!(Query<&mut Hull, With<Hostile>>, Query<&mut Hull, Without<Hostile>>),
        refusal!(Query<&mut Hull, Without<Name>>, Query<&mut Ship>),
        refusal!(Query<&mut Hull, Without<Ship>>, Query<(&mut Hull, &Name)>),
        refusal!(Query<&mut Hull, Changed<Fuel>>, Query<&Hull, (With<Name>, Without<Fuel>)>),
        refusal!(Query<&mut Fuel, Changed<Fuel>>, Query<Has<Fuel>, With<Fuel>>),
        refusal!(EventReader<u8>, EventReader<u8>, EventWriter<u16>),
        refusal!(Local<u8>, Local<u8>, &mut World),
        refusal!(&World, Query<&Hull>, Res<Time>, Removed<Hull>),
    ];
    assert_eq!(refusals, [const { None }; 9]);
}

#[test]
#[expect(clippy::type_complexity, reason = "the types are the cases")]
fn queries_that_only_look_disjoint_are_refused() {
    type Either = Or<(With<Hostile>, With<Name>)>;
    type Neither = Or<(Without<Hostile>, Without<Name>)>;
    let refusals = [
        refusal!(Query<&mut Hull, Either>, Query<&Hull, Without<Hostile>>),
        refusal!(Query<&mut Hull, Neither>, Query<&Hull, With<Hostile>>),
        refusal!(Query<(&mut Hull, Option<&Name>)>, Query<&Hull, Without<Name>>),
        refusal!(Query<&mut Hull, With<Option<Name>>>, Query<&Hull, Without<Name>>),
        refusal!(Query<(&mut Hull, Has<Name>)>, Query<&Hull, Without<Name>>),
        refusal!(Query<&mut Hull, With<Name>>, Query<&Hull, Without<(Name, Hostile)>>),
        refusal!(Query<&mut Hull, With<Disabled>>, Query<&Hull>),
        refusal!(Query<Option<&mut Ship>>, Query<&Hull, With<Hostile>>),
        refusal!(Query<(&mut Ship, &Hull)>),
        refusal!(ParamSet<(Query<&Hull>, Query<&Name>)>, Query<Mut<Hull>>),
        refusal!(ParamSet<((Query<&Hull>, Query<&mut Hull>), Query<&Name>)>),
    ];
    for (case, refusal) in refusals.into_iter().enumerate() {
        assert!(refusal.is_some_and(|message| message.contains("`Hull`")), "case {case}");
    }
    let ticks = refusal!(Query<&mut Fuel>, Query<Entity, Changed<Fuel>>);
    assert!(ticks.unwrap().contains("reads `Fuel` in its 2nd parameter"));
}

#[test]
fn other_conflicts_have_their_own_remedies() {
    let cases = [
        (refusal!(Res<Score>, Option<ResMut<Score>>), "keep one `ResMut`"),
        (refusal!(Commands, Commands), "take it once"),
        (refusal!(EventReader<u8>, EventWriter<u8>), "put both in a `ParamSet`"),
        (refusal!(&mut World, Query<Entity>), "take only `Local`s"),
        (refusal!(Removed<Hull>, &mut World), "take only `Local`s"),
        (refusal!(&mut World, &World), "take only `Local`s"),
        (refusal!(&World, Commands), "take `&mut World` alone"),
        (refusal!(ParamSet<(&mut World, Query<&Hull>)>), "outside the `ParamSet`"),
    ];
    for (refusal, remedy) in cases {
        let refusal = refusal.expect(remedy);
        assert!(refusal.contains(remedy), "{refusal}");
    }
}

#[test]
fn queries_split_by_a_sparse_component_never_overlap() {
    type Cold<'w> = Query<'w, (&'static mut Position, &'static mut Hull), Without<Burning>>;
    type Hot<'w> = Query<'w, (&'static mut Position, &'static mut Hull), With<Burning>>;
    let mut world = World::new();
    let burns = |n: u32| n % 5 < 2;
    let ship = |n| (at(0.0), Hull(0), burns(n).then_some(Burning(n)));
    let ships: Vec<_> = world.spawn_batch((0..300).map(ship)).collect();
    let spread = |mut cold: Cold, mut hot: Hot| {
        cold.for_each_chunk(|(positions, hulls)| {
            hot.for_each(|(position, hull)| (position.x, hull.0) = (2.0, 2));
            positions.x.iter_mut().for_each(|x| *x += 1.0);
            hulls.iter_mut().for_each(|hull| hull.0 += 1);
        });
    };
    world.run(spread).unwrap();
    for (n, ship) in (0..).zip(ships) {
        let (position, hull) = world.get::<(Position, Hull)>(ship).unwrap();
        assert_eq!((position.x, hull.0), if burns(n) { (2.0, 2) } else { (1.0, 1) });
    }
}

#[test]
fn a_system_cannot_start_testing_changes_that_it_did_not_declare() {
    let mut world = World::new();
    world.spawn((Hull(1), Fuel(1)));
    let sly = |hulls: Query<&Hull>| _ = hulls.filter::<Changed<Fuel>>().count();
    assert!(panic_of(|| world.run(sly)).contains("put the filter in the parameter's type"));
    let open = |fuel: Query<&Fuel>| assert_eq!(fuel.filter::<Added<Fuel>>().single().unwrap().0, 1);
    world.run(open).unwrap();
}
