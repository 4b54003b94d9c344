//! bevy_ecs: small jobs that most games have.

use std::hint::black_box;

use bench_harness::kernel::{advance, collide, is_low, read};
use bench_harness::workload::*;
use bench_harness::{Contender, Digest, Tally, Trial, Work};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_ecs::world::CommandQueue;

use super::{Bevy, Mark, Position, Velocity, add_marks, standard, sum_marks};

#[derive(Component)]
struct Target(Entity);

#[derive(Component)]
struct Label(String);

#[derive(Message)]
struct Hit(u64);

#[derive(EntityEvent)]
#[entity_event(propagate, auto_propagate)]
struct Alarm(Entity);

#[derive(Resource)]
struct Score(u64);

#[derive(Resource)]
struct Bonus(u64);

pub fn contenders() -> Vec<Contender> {
    let bevy = |work, build| Contender::new(work, "bevy", build);
    vec![
        bevy(Work::SmallQuery, |n| asking(n, FEW, add_marks, small_query)),
        bevy(Work::Optional, |n| half_marked(n, add_marks, optional)),
        bevy(Work::Search, search),
        bevy(Work::Has, has),
        bevy(Work::Follow, follow),
        bevy(Work::Collide, |n| writes_through(n, collide_pairs)),
        bevy(Work::Overwrite, |n| writes(n, overwrite)),
        bevy(Work::StagedEdits, staged_edits),
        bevy(Work::DespawnAtRandom, despawning_at_random::<Bevy>),
        bevy(Work::Labels, labels),
        bevy(Work::Clear, |n| clearing(n, |Bevy(world)| world.clear_entities())),
        bevy(Work::Events, events),
        bevy(Work::Resources, resources),
        bevy(Work::Descendants, |n| lookups_with(n, sum_descendants)),
        bevy(Work::Ancestors, |n| lookups_with(n, count_ancestors)),
        bevy(Work::Reparent, |n| lookups_with(n, reparent)),
        bevy(Work::EntityEvent, |n| lookups_with(n, entity_events)),
    ]
}

fn small_query(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy) -> u64 + use<> {
    let mut query = world.query_filtered::<&Position, With<Mark>>();
    move |Bevy(world)| query.iter(world).map(read).sum()
}

fn optional(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, f32) + use<> {
    let mut query = world.query::<(&mut Position, &Velocity, Option<&Mark>)>();
    move |Bevy(world), dt| {
        query.iter_mut(world).for_each(|(mut p, v, mark)| {
            advance(p.bypass_change_detection(), v, mark.map_or(dt, |mark| dt + mark.0 as f32));
        });
    }
}

fn search(n: usize) -> Trial {
    let mut found = Vec::new();
    lookups_with(n, |Bevy(world), _| {
        let mut query = world.query::<(Entity, &Position)>();
        move |Bevy(world): &mut Bevy, _: &[Entity]| {
            found.clear();
            for (id, position) in query.iter(world) {
                if is_low(position) {
                    found.push(id);
                }
            }
            found.len() as u64
        }
    })
}

fn has(n: usize) -> Trial {
    lookups_with(n, |bevy: &mut Bevy, ids| {
        add_marks(bevy, half(ids));
        let mut state = bevy.0.query_filtered::<(), With<Mark>>();
        move |Bevy(world): &mut Bevy, ids: &[Entity]| {
            ids.iter().filter(|&&id| state.get(world, id).is_ok()).count() as u64
        }
    })
}

fn follow(n: usize) -> Trial {
    lookups_with(n, |Bevy(world), ids| {
        world.insert_batch(pursuits(ids).map(|(id, target)| (id, Target(target))));
        let mut positions = world.query::<&Position>();
        let mut followers = world.query::<(&Position, &Target)>();
        move |Bevy(world): &mut Bevy, _: &[Entity]| {
            let positions = positions.query(world);
            let followers = followers.iter(world);
            followers.map(|(p, target)| read(p) ^ read(positions.get(target.0).unwrap())).sum()
        }
    })
}

fn collide_pairs(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, &[Entity]) + use<> {
    let mut state = world.query::<&mut Velocity>();
    move |Bevy(world), ids| {
        let mut velocities = state.query_mut(world);
        for &pair in ids.as_chunks::<2>().0 {
            let [mut one, mut other] = velocities.get_many_mut(pair).unwrap();
            collide(one.bypass_change_detection(), other.bypass_change_detection());
        }
    }
}

fn overwrite(Bevy(world): &mut Bevy, id: Entity) {
    world.entity_mut(id).insert(Velocity::default());
}

/// Each kind of edit keeps a queue, so that its memory is reused.
fn staged_edits(n: usize) -> Trial {
    fn staged(edit: impl Fn(&mut Commands, Entity)) -> impl FnMut(&mut Bevy, &[Entity]) {
        let mut queue = CommandQueue::default();
        move |Bevy(world), ids| {
            let mut commands = Commands::new(&mut queue, world);
            ids.iter().for_each(|&id| edit(&mut commands, id));
            queue.apply(world);
        }
    }

    let add = staged(|commands, id| _ = commands.entity(id).insert(Mark(1)));
    let remove = staged(|commands, id| _ = commands.entity(id).remove::<Mark>());
    add_remove(n, add, remove, sum_marks)
}

fn labels(n: usize) -> Trial {
    labelling(
        n,
        |Bevy(world), index, label| world.spawn((standard(index), Label(label))).id(),
        |Bevy(world)| world.query::<&Label>().iter(world).map(|label| label.0.len()).sum(),
    )
}

fn events(n: usize) -> Trial {
    let mut world = World::new();
    world.insert_resource(Score(0));
    world.init_resource::<Messages<Hit>>();
    let send =
        move |mut hits: MessageWriter<Hit>| (0..n as u64).for_each(|hit| _ = hits.write(Hit(hit)));
    let tally = |mut hits: MessageReader<Hit>, mut score: ResMut<Score>| {
        score.0 += hits.read().map(|hit| hit.0).sum::<u64>();
    };
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.add_systems((send, tally).chain());
    let frame = move |world: &mut World| {
        schedule.run(world);
        world.resource_mut::<Messages<Hit>>().update();
    };
    Trial::new(world, frame, digest_score)
}

fn resources(n: usize) -> Trial {
    let mut world = World::new();
    world.insert_resource(Score(0));
    world.insert_resource(Bonus(3));
    let pass = move |world: &mut World| {
        for _ in 0..n {
            let world = black_box(&mut *world);
            let bonus = world.resource::<Bonus>().0;
            world.resource_mut::<Score>().bypass_change_detection().0 += bonus;
        }
    };
    Trial::new(world, pass, digest_score)
}

fn digest_score(world: &mut World) -> Digest {
    Digest::default().and(world.resource::<Score>().0)
}

fn adopt(world: &mut World, links: impl Iterator<Item = (Entity, Entity)>) {
    links.for_each(|(child, parent)| _ = world.entity_mut(child).insert(ChildOf(parent)));
}

fn sum_descendants(
    Bevy(world): &mut Bevy,
    ids: &[Entity],
) -> impl FnMut(&mut Bevy, &[Entity]) -> u64 + use<> {
    adopt(world, tree(ids));
    let mut positions = world.query::<&Position>();
    let mut children = world.query::<&Children>();
    move |Bevy(world), ids| {
        let positions = positions.query(world);
        let children = children.query(world);
        children.iter_descendants(ids[0]).map(|id| read(positions.get(id).unwrap())).sum()
    }
}

fn count_ancestors(
    Bevy(world): &mut Bevy,
    ids: &[Entity],
) -> impl FnMut(&mut Bevy, &[Entity]) -> u64 + use<> {
    adopt(world, tree(ids));
    let mut parents = world.query::<&ChildOf>();
    move |Bevy(world), ids| {
        let parents = parents.query(world);
        ids.iter().map(|&id| parents.iter_ancestors(id).count() as u64).sum()
    }
}

fn reparent(
    Bevy(world): &mut Bevy,
    ids: &[Entity],
) -> impl FnMut(&mut Bevy, &[Entity]) -> u64 + use<> {
    adopt(world, tree(ids));
    let mut turn = 0;
    move |Bevy(world), ids| {
        turn += 1;
        adopt(world, adoptions(ids, turn));
        let parent = world.get::<ChildOf>(ids[ids.len() - 1]).unwrap().parent();
        read(world.get::<Position>(parent).unwrap())
    }
}

fn entity_events(
    Bevy(world): &mut Bevy,
    ids: &[Entity],
) -> impl FnMut(&mut Bevy, &[Entity]) -> u64 + use<> {
    static ALARMS: Tally = Tally::new();
    adopt(world, fleet(ids));
    world.add_observer(|_: On<Alarm>| ALARMS.bump());
    |Bevy(world), ids| {
        ids.iter().skip(OFFICERS).for_each(|&id| world.trigger(Alarm(id)));
        ALARMS.take()
    }
}
