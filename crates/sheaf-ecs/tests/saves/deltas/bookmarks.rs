//! A bookmark is accepted on the save that goes with it, and on no other.

use super::*;

fn join(save: &[u8], bookmark: &[u8]) -> sheaf_ecs::Result<(World, Replica)> {
    let mut world = loaded(save);
    let mut replica = Replica::new();
    let outcome = replica.apply(&mut world, bookmark);
    assert!(bytes(&world) == bytes(&loaded(save)));
    assert_eq!(replica.point() > 0, outcome.is_ok());
    outcome.map(|()| (world, replica))
}

#[test]
fn an_earlier_or_a_later_save_is_refused_whatever_differs() {
    type Change = fn(&mut World) -> sheaf_ecs::Result<()>;
    let cases: [(Change, &str); 14] = [
        (|world| world.spawn_at(nth(50), ()), "its entities"),
        (|world| world.despawn(nth(5)), "its entities"),
        (|world| world.insert(nth(0), Plating(1)), "`Plating`"),
        (|world| world.insert(nth(0), Course::default()), "`Course`"),
        (|world| world.insert(nth(1), Aim(nth(2))), "`Aim`"),
        (|world| world.remove::<Pirate>(nth(3)), "`Pirate`"),
        (|world| world.remove::<Pirate>(nth(3)).and(world.insert(nth(2), Pirate)), "`Pirate`"),
        (|world| world.unrelate::<Trades>(nth(1), nth(2)).map(drop), "`Trades`"),
        (|world| world.relate(nth(1), Trades { volume: 8, broker: nth(2) }, nth(2)), "`Trades`"),
        (|world| world.move_child(nth(2), 0), "ChildOf`"),
        (|world| world.set_key(nth(0), "smuggler"), "its keys"),
        (|world| world.resource_mut::<Tally>().map(|tally| tally.sunk = 1), "`Tally`"),
        (|world| world.remove_resource::<Tally>().map_or(Ok(()), |_| Ok(())), "`Tally`"),
        (|world| world.pop_state(), "`Harbour`"),
    ];
    for (change, difference) in cases {
        let problem = ["not the save that goes with this bookmark", difference];
        let mut pair = Pair::of(fleet(8));
        let old_save = bytes(&pair.source);
        let old_bookmark = pair.feed.bookmark(&pair.source).unwrap();
        change(&mut pair.source).unwrap();
        pair.sync();
        let save = bytes(&pair.source);
        let bookmark = pair.feed.bookmark(&pair.source).unwrap();
        assert_fails(join(&old_save, &bookmark), &problem);
        assert_fails(join(&save, &old_bookmark), &problem);
        join(&old_save, &old_bookmark).unwrap();
        join(&save, &bookmark).unwrap();
    }
}

#[test]
fn a_save_with_a_type_that_was_gone_before_the_feed_began_is_refused() {
    let mut source = fleet(8);
    let save = bytes(&source);
    source.remove::<Manifest>(nth(0)).unwrap();
    let mut pair = Pair::of(source);
    assert_fails(join(&save, &pair.feed.bookmark(&pair.source).unwrap()), &["`Manifest`"]);
}

#[test]
fn a_world_that_loaded_nothing_or_only_a_part_is_refused_and_can_try_again() {
    let mut pair = Pair::of(fleet(8));
    let bookmark = pair.feed.bookmark(&pair.source).unwrap();
    let mut part = Vec::new();
    pair.source.saver().without::<Manifest>().save(&mut part).unwrap();
    assert_fails(join(&part, &bookmark), &["`Manifest`"]);

    pair.copy = World::new();
    pair.replica = Replica::new();
    assert_fails(pair.replica.apply(&mut pair.copy, &bookmark), &["its entities"]);
    pair.copy.load(&*bytes(&pair.source)).unwrap();
    pair.replica.apply(&mut pair.copy, &bookmark).unwrap();
    pair.source.despawn(nth(0)).unwrap();
    pair.sync();
}

#[test]
fn only_what_the_feed_follows_has_to_agree() {
    let mut source = fleet(8);
    let mut feed = Feed::builder().without::<Manifest>().without_keys().build();
    let whole = bytes(&source);
    let mut part = Vec::new();
    source.saver().without::<Manifest>().without_keys().save(&mut part).unwrap();
    source.insert(nth(0), Manifest::default()).unwrap();
    source.set_key(nth(1), "new").unwrap();
    feed.delta(&source).unwrap();
    let bookmark = feed.bookmark(&source).unwrap();
    join(&whole, &bookmark).unwrap();
    join(&part, &bookmark).unwrap();
}

#[test]
fn a_joiner_may_have_other_types_and_data_of_its_own() {
    #[derive(Component, Data)]
    #[data(alias = "Plating")]
    struct Cladding(i64);
    #[derive(Component, Data)]
    #[component(transient)]
    #[data(alias = "Manifest")]
    struct Paperwork;
    #[derive(Resource, Data)]
    struct Preferences;
    #[derive(Resource)]
    struct Connection;

    let mut pair = Pair::of(fleet(8));
    let stale = bytes(&pair.source);
    pair.source.remove::<Plating>(nth(0)).unwrap();
    pair.sync();
    let save = bytes(&pair.source);
    let bookmark = pair.feed.bookmark(&pair.source).unwrap();
    Replica::new().apply(&mut tool(&save), &bookmark).unwrap();

    let mut joiner = World::new();
    joiner.register::<(Cladding, Paperwork)>().unwrap();
    joiner.load(&*stale).unwrap();
    assert_fails(Replica::new().apply(&mut joiner, &bookmark), &["`Plating`"]);
    joiner.load(&*save).unwrap();
    joiner.insert_resource(Preferences);
    joiner.insert_resource(Connection);
    Replica::new().apply(&mut joiner, &bookmark).unwrap();
    assert_eq!(joiner.get::<Cladding>(nth(1)).unwrap().0, 9);
}
