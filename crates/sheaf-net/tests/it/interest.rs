//! Who sees what.

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::rig::*;

fn seen(rig: &Rig, player: usize, entities: &[Entity]) -> Vec<bool> {
    let player = &rig.players[player];
    let sees = |entity: &Entity| {
        let has_copy = player.client.local(*entity).is_some_and(|one| player.world.contains(one));
        assert_eq!(has_copy, rig.server.is_visible(player.id, *entity));
        has_copy
    };
    entities.iter().map(sees).collect()
}

#[test]
fn sets_and_the_rule_both_hide_an_entity_with_its_descendants_but_not_from_its_owner() {
    let mut rig = Rig::new(protocol());
    rig.server
        .limit_by_rule(|world, client, entity| client == BOB || !world.has::<Burning>(entity));
    rig.join(ANN, None);
    rig.join(BOB, None);
    let listed = rig.world.spawn((Replicated, VisibleTo::from_iter([ANN])));
    let child = rig.world.spawn_child(listed, Replicated).unwrap();
    let ruled = rig.world.spawn((Replicated, Burning));
    let both = rig.world.spawn((Replicated, Burning, VisibleTo::from_iter([ANN])));
    let owned = rig.world.spawn((Owner(ANN), Burning, VisibleTo::default()));
    let all = [listed, child, ruled, both, owned];
    rig.run(4);
    assert_eq!(seen(&rig, 0, &all), [true, true, false, false, true]);
    assert_eq!(seen(&rig, 1, &all), [false, false, true, false, false]);
}

#[test]
fn a_viewer_is_refused_where_distance_hides_nothing() {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    rig.run(4);
    rig.take_bytes();
    rig.world.spawn((ship(ANN), Viewer::new(10.0)));
    let error = rig.server.send(&mut rig.world).unwrap_err();
    assert!(error.to_string().contains("limit_by_distance"));
    assert_eq!(rig.take_bytes(), 0);
}

fn by_distance() -> Rig {
    let mut rig = Rig::new(protocol());
    rig.server.limit_by_distance(&mut rig.world, |at: &Position| [at.x, at.y]).unwrap();
    rig.join(ANN, None);
    rig.join(BOB, None);
    rig.world.spawn((ship(ANN), Viewer { radius: 10.0, margin: 2.0 }));
    rig
}

#[test]
fn an_entity_enters_at_the_radius_leaves_beyond_the_margin_and_returns_as_it_now_is() {
    let mut rig = by_distance();
    let walker = rig.world.spawn(Replicated);
    let lantern = rig.world.spawn_child(walker, (Replicated, at(900.0, 0.0))).unwrap();
    let walk =
        [(11.0, false), (10.0, true), (12.0, true), (12.5, false), (11.0, false), (3.0, true)];
    for (step, (x, is_seen)) in (0..).zip(walk) {
        rig.world.insert(walker, (at(x, 0.0), Hull(step))).unwrap();
        rig.run(4);
        assert_eq!(seen(&rig, 0, &[walker, lantern]), [is_seen; 2], "at {x}");
        assert!(!is_seen || rig.players[0].value(walker) == Some(Hull(step)));
    }
}

#[test]
fn each_viewer_adds_to_the_view_and_distance_spares_what_has_no_place() {
    let mut rig = by_distance();
    rig.world.spawn((Owner(ANN), at(100.0, 0.0), Viewer::new(5.0)));
    let all = [
        rig.world.spawn((Replicated, at(103.0, 0.0))),
        rig.world.spawn((Replicated, at(50.0, 0.0))),
        rig.world.spawn((Replicated, at(50.0, 0.0), AlwaysNear)),
        rig.world.spawn((Replicated, Hull(1))),
        rig.world.spawn((Replicated, at(1.0, 0.0), VisibleTo::from_iter([BOB]))),
        rig.world.spawn(at(1.0, 0.0)),
    ];
    rig.run(4);
    assert_eq!(seen(&rig, 0, &all), [true, false, true, true, false, false]);
    assert_eq!(seen(&rig, 1, &all), [false, false, true, true, false, false]);
}
