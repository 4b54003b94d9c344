//! A replica's own states stay on top of its source's.

use super::*;

#[derive(Component, Data, Clone)]
struct Harbour;
#[derive(Component, Data, Clone)]
struct Voyage;
#[derive(Component, Data, Clone)]
struct Options;

fn stack(world: &World) -> Vec<&str> {
    world.states().map(|state| state.name()).collect()
}

/// A source in its harbour with one entity, and a replica that has its own ids.
fn connected() -> Pair {
    let index = EntityIndex::new();
    let [mut source, mut copy] = [(); 2].map(|()| World::with_index(&index));
    for world in [&mut source, &mut copy] {
        world.define_state::<Harbour>().while_covered(WhileCovered::Pause).register().unwrap();
        world.define_state::<Voyage>().while_covered(WhileCovered::Pause).register().unwrap();
    }
    source.push_state::<Harbour>().unwrap();
    source.spawn(());
    let mut pair = Pair { source, feed: Feed::new(), copy, replica: Replica::new() };
    pair.sync();
    pair
}

impl Pair {
    fn follow(&mut self) {
        let delta = self.feed.delta(&self.source).unwrap();
        self.replica.apply(&mut self.copy, &delta).unwrap();
    }

    fn paused(&self) -> usize {
        self.copy.query::<&Paused>().count()
    }
}

#[test]
fn a_replicas_menu_survives_a_change_of_level_and_covers_the_new_one() {
    let mut pair = connected();
    pair.copy.push_state::<Options>().unwrap();
    let button = pair.copy.spawn(());
    pair.source.switch_state::<Voyage>().unwrap();
    pair.source.spawn_batch([(); 2]);
    pair.follow();
    assert_eq!(stack(&pair.copy), ["Voyage", "Options"]);
    pair.source.spawn(());
    pair.follow();
    assert!(pair.copy.contains(button) && pair.paused() == 3);

    pair.copy.pop_state().unwrap();
    pair.sync();
}

#[test]
fn both_sides_can_cover_one_state_in_either_order() {
    for own_goes_first in [false, true] {
        let mut pair = connected();
        pair.copy.push_state::<Options>().unwrap();
        pair.source.push_state::<Voyage>().unwrap();
        pair.follow();
        assert_eq!(stack(&pair.copy), ["Harbour", "Voyage", "Options"]);
        if own_goes_first {
            pair.copy.pop_state().unwrap();
            assert_eq!(pair.paused(), 1);
        }
        pair.source.pop_state().unwrap();
        pair.follow();
        if !own_goes_first {
            assert_eq!(pair.paused(), 1);
            pair.copy.pop_state().unwrap();
        }
        pair.sync();
    }
}

#[test]
fn a_state_that_both_have_pushed_stays_until_the_replica_pops_it() {
    let mut pair = connected();
    pair.copy.push_state::<Options>().unwrap();
    pair.source.push_state::<Options>().unwrap();
    pair.follow();
    pair.source.pop_state().unwrap();
    pair.follow();
    assert_eq!(stack(&pair.copy), ["Harbour", "Options"]);
}

#[test]
fn the_states_of_a_bookmarks_save_are_the_sources() {
    let mut pair = connected();
    let mut save = Vec::new();
    pair.source.save(&mut save).unwrap();
    pair.copy = World::new();
    pair.copy.load(&*save).unwrap();
    pair.replica = Replica::new();
    pair.replica.apply(&mut pair.copy, &pair.feed.bookmark(&pair.source).unwrap()).unwrap();
    pair.copy.push_state::<Options>().unwrap();
    pair.source.switch_state::<Voyage>().unwrap();
    pair.follow();
    assert_eq!(stack(&pair.copy), ["Voyage", "Options"]);
}

#[test]
fn the_replicas_own_entities_end_with_the_sources_state() {
    let mut pair = connected();
    let gone = [pair.copy.spawn(()), pair.copy.spawn(Transient)];
    let camera = pair.copy.spawn(Stateless);
    pair.source.push_state::<Voyage>().unwrap();
    pair.follow();
    assert!(gone.iter().all(|entity| pair.copy.contains(entity)));
    pair.source.end_state::<Harbour>().unwrap();
    pair.follow();
    assert!(pair.copy.contains(camera) && gone.iter().all(|entity| !pair.copy.contains(entity)));
}
