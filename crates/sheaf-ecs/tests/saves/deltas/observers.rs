//! A replica's observers see the world before a delta or after it, and never in between.

use std::sync::mpsc;

use super::*;

/// Every entity with its components, links and key; the tally; and the stack of states.
fn describe(world: &World) -> String {
    let mut entities = order(world);
    entities.sort_by_key(|entity| entity.index());
    let describe_entity = |entity: Entity| {
        let plating = world.get::<Plating>(entity).ok();
        let tags = (world.has::<Pirate>(entity), world.has::<Aim>(entity));
        let partners: Vec<_> = world.targets::<Trades>(entity).collect();
        let links = (world.parent(entity), partners);
        format!("{entity} {plating:?} {tags:?} {links:?} {:?}\n", world.key(entity))
    };
    let entities: String = entities.into_iter().map(describe_entity).collect();
    let states: Vec<_> = world.states().map(|state| state.name()).collect();
    format!("{entities}{:?} {states:?}", world.resource::<Tally>().ok())
}

#[test]
fn what_goes_is_observed_before_any_change_and_what_comes_after_all() {
    let mut pair = Pair::of(fleet(8));
    let (tell, told) = mpsc::channel();
    let observer = |name: &'static str| {
        let tell = tell.clone();
        move |entity: Entity, world: &World, _: &mut Commands| {
            tell.send((name, entity, describe(world))).unwrap();
        }
    };
    pair.copy.on_remove::<Plating>(observer("remove"));
    pair.copy.on_replace::<Plating>(observer("replace"));
    pair.copy.on_exit::<With<Aim>>(observer("exit"));
    pair.copy.on_add::<Plating>(observer("add"));
    pair.copy.on_set::<Plating>(observer("set"));
    pair.copy.on_enter::<With<Pirate>>(observer("enter"));

    let source = &mut pair.source;
    let before = describe(source);
    source.pop_state().unwrap();
    source.despawn(nth(2)).unwrap();
    source.insert(nth(0), (Plating(1), Pirate)).unwrap();
    source.remove::<Aim>(nth(3)).unwrap();
    source.remove::<Plating>(nth(5)).unwrap();
    let child = source.spawn(Plating(2));
    let parent = source.spawn(());
    source.relate(child, ChildOf, parent).unwrap();
    source.set_key(child, "child").unwrap();
    source.resource_mut::<Tally>().unwrap().sunk = 1;
    let after = describe(source);
    pair.sync();

    let expected = [
        ("remove", nth(2), &before),
        ("replace", nth(0), &before),
        ("exit", nth(3), &before),
        ("remove", nth(5), &before),
        ("set", nth(0), &after),
        ("enter", nth(0), &after),
        ("add", child, &after),
        ("set", child, &after),
    ];
    let expected = expected.map(|(name, entity, seen)| (name, entity, seen.clone()));
    assert_eq!(told.try_iter().collect::<Vec<_>>(), expected);
}

#[test]
fn systems_read_each_removal_of_a_delta_once() {
    let mut pair = Pair::of(fleet(8));
    let (tell, told) = mpsc::channel();
    let mut screen = Schedule::presentation();
    screen.add(Phase::Update, move |mut lost: Removed<Plating>| {
        lost.read().for_each(|entity| tell.send(entity).unwrap());
    });
    screen.run(&mut pair.copy, Default::default()).unwrap();
    pair.source.despawn(nth(1)).unwrap();
    pair.source.remove::<Plating>(nth(3)).unwrap();
    pair.source.remove::<Plating>(nth(5)).unwrap();
    let delta = pair.feed.delta(&pair.source).unwrap();
    pair.replica.apply(&mut pair.copy, &delta).unwrap();
    screen.run(&mut pair.copy, Default::default()).unwrap();
    assert_eq!(told.try_iter().collect::<Vec<_>>(), [nth(1), nth(3), nth(5)]);
}
