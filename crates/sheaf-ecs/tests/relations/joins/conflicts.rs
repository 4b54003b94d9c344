//! Nothing is read through a link while it may be written.

#![allow(clippy::type_complexity, reason = "the types are the cases")]

use super::*;

macro_rules! refusal {
    ($($param:ty),*) => {
        World::new().run(|$(_: $param),*| {}).err().map(|error| error.to_string())
    };
}

#[test]
fn a_write_that_a_link_could_reach_is_refused() {
    for refusal in [
        refusal!(Query<(&mut Heat, Target<Follows, &Heat>)>),
        refusal!(Query<(Mut<Heat>, Option<Ancestor<ChildOf, Sources<Likes, &Heat>>>)>),
        refusal!(Query<&mut Heat, Not<AnyAncestor<ChildOf, Changed<Heat>>>>),
        refusal!(
            Query<(&mut Heat, Target<Follows, Target<Follows, &Heat>, Without<Red>>), With<Red>>
        ),
        refusal!(
            Query<(&mut Heat, Target<Follows, &Heat, Not<AnySource<Likes, With<Red>>>>), With<Red>>
        ),
        refusal!(Query<&mut Heat, With<Red>>, Query<Target<Follows, &Heat>, Without<Red>>),
        refusal!(Query<&mut Heat>, Query<(), AnySource<Likes, Changed<Heat>>>),
    ] {
        let refusal = refusal.unwrap();
        assert!(refusal.contains("`Heat`") && refusal.contains("through a link"), "{refusal}");
        assert!(refusal.contains("Without<Moon>"), "{refusal}");
    }
    assert!(refusal!(Query<&mut Heat>, Query<(), Not<Changed<Heat>>>).is_some());
    assert!(refusal!(Query<&mut Serial, With<Heat>>, Query<&Serial, Not<Changed<Heat>>>).is_some());
}

#[test]
fn ends_that_cannot_meet_are_accepted() {
    let refusals = [
        refusal!(Query<&mut Heat, AnyTarget<Follows, With<Heat>>>),
        refusal!(Query<(&mut Heat, Target<Follows, (Has<Heat>, &Serial)>)>),
        refusal!(Query<(&mut Heat, Target<Follows, &Heat, Without<Red>>), With<Red>>),
        refusal!(Query<&mut Heat, Not<With<Red>>>, Query<Sources<Likes, (&Heat, &Red)>>),
    ];
    assert_eq!(refusals, [const { None }; 4]);
}

#[test]
fn one_component_is_written_here_and_read_there() {
    let mut world = World::new();
    let leader = world.spawn(Serial(7));
    let followers = Vec::from_iter((0..300).map(|_| world.spawn((Serial(1), Rare(0)))));
    followers.iter().for_each(|one| world.relate(*one, Follows, leader).unwrap());
    world.relate(followers[9], Follows, followers[8]).unwrap();
    world
        .query_mut::<(&mut Serial, &Rare, Target<Follows, &Serial, Without<Rare>>)>()
        .par_for_each(|(own, _, leader)| own.0 += leader.0);
    let serials = followers.iter().map(|one| world.get::<Serial>(*one).unwrap().0);
    assert!(serials.eq((0..300).map(|at| if at == 9 { 1 } else { 8 })));
}

#[test]
#[should_panic(expected = "`Heat` is written, and also read through a link")]
fn a_query_outside_a_system_is_refused_too() {
    _ = World::new().query_mut::<(&mut Heat, Ancestor<ChildOf, &Heat>)>();
}

#[test]
#[should_panic(expected = "`Heat` is written, and also read through a link")]
fn a_later_filter_is_refused_too() {
    _ = World::new().query_mut::<&mut Heat>().filter::<AnyTarget<Likes, Changed<Heat>>>();
}

#[test]
#[should_panic(expected = "cannot start testing changes to `Heat`")]
fn a_system_declares_the_changes_that_it_tests_through_links() {
    _ = World::new().run(|hot: Query<&Heat, With<Red>>| {
        _ = hot.filter::<AnyTarget<Likes, Changed<Heat>>>();
    });
}

#[test]
fn a_system_sees_each_change_of_an_ancestor_once() {
    #[derive(Resource, Default)]
    struct Counts(Vec<usize>);

    let mut world = World::new();
    world.insert_resource(Counts::default());
    let root = world.spawn(Heat { level: 0 });
    let child = world.spawn_child(root, ()).unwrap();
    world.spawn_child(child, ()).unwrap();
    let mut schedule = Schedule::new();
    schedule.add(
        Phase::Update,
        |below: Query<(), AnyAncestor<ChildOf, Changed<Heat>>>, mut counts: ResMut<Counts>| {
            counts.0.push(below.count());
        },
    );
    for frame in 0..4 {
        if frame == 2 {
            world.get_mut::<Heat>(root).unwrap().level = 1;
        }
        schedule.run(&mut world, std::time::Duration::ZERO).unwrap();
    }
    assert_eq!(world.resource::<Counts>().unwrap().0, [2, 0, 2, 0]);
}
