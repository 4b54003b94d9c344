//! Random stories, in which a world changes in every way that an index has to follow.

use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;

use crate::Dice;

#[derive(Component, Data, Clone)]
struct Tag;

/// One kind of index, and how to test it.
pub trait Subject {
    type Place: Component + Clone;

    /// A world that has the index and knows the types.
    fn world(&self) -> World;
    fn place(&self, dice: &mut Dice) -> Self::Place;
    /// A place that is close to another.
    fn nudge(&self, place: &Self::Place, dice: &mut Dice) -> Self::Place;
    /// Changes whatever else the index reads of an entity.
    fn decorate(&self, _world: &mut World, _entity: Entity, _dice: &mut Dice) {}
    /// Moves and hides entities through the index, and checks it meanwhile.
    fn move_singly(&self, world: &mut World, entities: &[Entity], dice: &mut Dice);
    /// Compares searches with brute force.
    fn check(&self, world: &World, dice: &mut Dice);
}

pub fn tell<S: Subject>(subject: &S, dice: &mut Dice) {
    let mut world = subject.world();
    let mut client = subject.world();
    world.register::<Tag>().unwrap();
    client.register::<Tag>().unwrap();
    let mut feed = Feed::new();
    let mut replica = Replica::new();
    let mut snapshot = world.snapshot().unwrap();
    let mut save = Vec::new();
    world.save(&mut save).unwrap();
    let crowd = dice.pick(&[3, 40, 150, 400]);
    for step in 0..24 {
        let all = world.query::<Entity>().with::<Option<Disabled>>();
        let all: Vec<_> = all.iter().collect();
        let count = if all.is_empty() { 0 } else { dice.pick(&[1, 4, 12, crowd / 2]) };
        let some: Vec<_> = (0..count).map(|_| dice.pick(&all)).collect();
        match if step == 0 { 0 } else { dice.below(16) } {
            0 | 1 => {
                for _ in 0..if all.len() < crowd { crowd } else { 5 } {
                    let place = subject.place(dice);
                    let entity = match dice.below(12) {
                        0 => world.spawn((place, Transient)),
                        1 | 2 => world.spawn((place, Tag)),
                        _ => world.spawn(place),
                    };
                    subject.decorate(&mut world, entity, dice);
                }
            }
            2 => some.iter().for_each(|one| _ = world.despawn(one)),
            3 => some.iter().for_each(|one| world.insert(one, subject.place(dice)).unwrap()),
            4 => {
                for one in some {
                    match dice.below(5) {
                        0 => _ = world.insert(one, Tag),
                        1 => _ = world.remove::<Tag>(one),
                        2 => _ = world.insert(one, Disabled),
                        3 => _ = world.remove::<Disabled>(one),
                        _ => _ = world.remove::<S::Place>(one),
                    }
                }
            }
            5 => {
                for one in some {
                    if let Ok(mut place) = world.get_mut::<S::Place>(one) {
                        *place = subject.nudge(&place, dice);
                    }
                }
            }
            6 => {
                for mut place in world.query_mut::<&mut S::Place>() {
                    *place = subject.nudge(&place, dice);
                }
            }
            7 | 8 => subject.move_singly(&mut world, &some, dice),
            9 => some.iter().for_each(|one| subject.decorate(&mut world, *one, dice)),
            10 => {
                snapshot = world.snapshot().unwrap();
                save.clear();
                world.save(&mut save).unwrap();
                subject.check(&snapshot.fork(), dice);
            }
            11 => world.restore(&snapshot).unwrap(),
            12 => _ = world.load(save.as_slice()).unwrap(),
            13 => {
                let mut transaction = world.transaction();
                transaction.spawn(subject.place(dice));
                for one in some.iter().filter(|one| !one.is_transient()) {
                    match transaction.get_mut::<S::Place>(one) {
                        Ok(mut place) if dice.below(3) > 0 => *place = subject.place(dice),
                        found => {
                            drop(found);
                            _ = transaction.despawn(one);
                        }
                    }
                }
                subject.check(&transaction, dice);
                if dice.below(3) == 0 {
                    transaction.commit().unwrap();
                }
            }
            14 => world.shrink_to_fit(),
            _ => some.iter().for_each(|one| _ = world.despawn(one)),
        }
        // An index has to follow several changes at once too.
        if dice.below(4) > 0 {
            subject.check(&world, dice);
        }
        if step % 3 == 0 {
            replica.apply(&mut client, &feed.delta(&world).unwrap()).unwrap();
            subject.check(&client, dice);
        }
    }
}
