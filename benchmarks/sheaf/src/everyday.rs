//! Small jobs that most games have.

use std::hint::black_box;

use bench_harness::kernel::{advance, collide, is_low, read};
use bench_harness::workload::*;
use bench_harness::{Contender, Digest, Tally, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{
    FRAME, Mark, Position, Sheaf, Velocity, add_marks, standard, sum_marks,
};

#[derive(Component)]
struct Target(Entity);

#[derive(Component)]
struct Label(String);

struct Hit(u64);

#[derive(Event)]
#[event(bubbles = ChildOf)]
struct Alarm;

static ALARMS: Tally = Tally::new();

#[derive(Resource)]
struct Score(u64);

#[derive(Resource)]
struct Bonus(u64);

pub fn contenders() -> Vec<Contender> {
    let sheaf = |work, build| Contender::new(work, "sheaf", build);
    vec![
        sheaf(Work::SmallQuery, |n| asking(n, FEW, add_marks, |_| small_query)),
        sheaf(Work::Optional, |n| half_marked(n, add_marks, |_| optional)),
        sheaf(Work::Search, search),
        sheaf(Work::Has, has),
        sheaf(Work::Follow, follow),
        sheaf(Work::Collide, |n| writes_through(n, |_| collide_pairs)),
        sheaf(Work::Overwrite, |n| writes(n, overwrite)),
        sheaf(Work::StagedEdits, |n| add_remove(n, stage_marks, stage_removals, sum_marks)),
        sheaf(Work::DespawnAtRandom, despawning_at_random::<Sheaf>),
        sheaf(Work::Labels, labels),
        sheaf(Work::Clear, |n| clearing(n, |Sheaf(world)| world.clear())),
        sheaf(Work::Events, events),
        sheaf(Work::Resources, resources),
        sheaf(Work::Descendants, |n| in_tree(n, sum_descendants)),
        sheaf(Work::Ancestors, |n| in_tree(n, count_ancestors)),
        sheaf(Work::Reparent, reparent),
        sheaf(Work::EntityEvent, |n| entity_events(n, observe_plainly)),
        Contender::new(Work::EntityEvent, "sheaf/parameters", |n| {
            entity_events(n, observe_with_parameters)
        }),
    ]
}

fn small_query(Sheaf(world): &mut Sheaf) -> u64 {
    world.query::<&Position>().with::<Mark>().iter().map(read).sum()
}

fn optional(Sheaf(world): &mut Sheaf, dt: f32) {
    world.query_mut::<(&mut Position, &Velocity, Option<&Mark>)>().for_each(|(p, v, mark)| {
        advance(p, v, mark.map_or(dt, |mark| dt + mark.0 as f32));
    });
}

fn search(n: usize) -> Trial {
    let mut found = Vec::new();
    lookups_with(n, |_, _| {
        move |Sheaf(world): &mut Sheaf, _: &[Entity]| {
            found.clear();
            for (id, position) in world.query::<(Entity, &Position)>() {
                if is_low(position) {
                    found.push(id);
                }
            }
            found.len() as u64
        }
    })
}

fn has(n: usize) -> Trial {
    lookups_with(n, |world, ids| {
        add_marks(world, half(ids));
        |Sheaf(world): &mut Sheaf, ids: &[Entity]| {
            ids.iter().filter(|&&id| world.has::<Mark>(id)).count() as u64
        }
    })
}

fn follow(n: usize) -> Trial {
    lookups_with(n, |Sheaf(world), ids| {
        pursuits(ids).for_each(|(id, target)| world.insert(id, Target(target)).unwrap());
        |Sheaf(world): &mut Sheaf, _: &[Entity]| {
            let positions = world.query::<&Position>();
            let followers = world.query::<(&Position, &Target)>();
            followers
                .iter()
                .map(|(p, target)| read(p) ^ read(positions.get(target.0).unwrap()))
                .sum()
        }
    })
}

fn collide_pairs(Sheaf(world): &mut Sheaf, ids: &[Entity]) {
    let mut velocities = world.query_mut::<&mut Velocity>();
    for &pair in ids.as_chunks::<2>().0 {
        let [one, other] = velocities.get_many_mut(pair).unwrap();
        collide(one, other);
    }
}

fn overwrite(Sheaf(world): &mut Sheaf, id: Entity) {
    world.insert(id, Velocity::default()).unwrap();
}

fn stage_marks(Sheaf(world): &mut Sheaf, ids: &[Entity]) {
    let mut commands = world.commands();
    ids.iter().for_each(|&id| commands.insert(id, Mark(1)));
    world.flush().unwrap();
}

fn stage_removals(Sheaf(world): &mut Sheaf, ids: &[Entity]) {
    let mut commands = world.commands();
    ids.iter().for_each(|&id| commands.remove::<Mark>(id));
    world.flush().unwrap();
}

fn labels(n: usize) -> Trial {
    labelling(
        n,
        |Sheaf(world), index, label| world.spawn((standard(index), Label(label))),
        |Sheaf(world)| world.query::<&Label>().iter().map(|label| label.0.len()).sum(),
    )
}

fn events(n: usize) -> Trial {
    let mut world = World::new();
    world.insert_resource(Score(0));
    let send = move |mut hits: EventWriter<Hit>| (0..n as u64).for_each(|hit| hits.send(Hit(hit)));
    let tally = |mut hits: EventReader<Hit>, mut score: ResMut<Score>| {
        score.0 += hits.read().map(|hit| hit.0).sum::<u64>();
    };
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, (send, tally));
    Trial::new(world, move |world| schedule.run(world, FRAME).unwrap(), digest_score)
}

fn resources(n: usize) -> Trial {
    let mut world = World::new();
    world.insert_resource(Score(0));
    world.insert_resource(Bonus(3));
    let pass = move |world: &mut World| {
        for _ in 0..n {
            let world = black_box(&mut *world);
            let bonus = world.resource::<Bonus>().unwrap().0;
            world.resource_mut::<Score>().unwrap().0 += bonus;
        }
    };
    Trial::new(world, pass, digest_score)
}

fn digest_score(world: &mut World) -> Digest {
    Digest::default().and(world.resource::<Score>().unwrap().0)
}

fn in_tree(n: usize, mut pass: impl FnMut(&mut World, &[Entity]) -> u64 + 'static) -> Trial {
    lookups_with(n, |Sheaf(world), ids| {
        tree(ids).for_each(|(child, parent)| world.relate(child, ChildOf, parent).unwrap());
        move |Sheaf(world): &mut Sheaf, ids: &[Entity]| pass(world, ids)
    })
}

fn sum_descendants(world: &mut World, ids: &[Entity]) -> u64 {
    let positions = world.query::<&Position>();
    world.descendants(ids[0]).map(|id| read(positions.get(id).unwrap())).sum()
}

fn count_ancestors(world: &mut World, ids: &[Entity]) -> u64 {
    ids.iter().map(|&id| world.ancestors(id).count() as u64).sum()
}

fn reparent(n: usize) -> Trial {
    let mut turn = 0;
    in_tree(n, move |world, ids| {
        turn += 1;
        adoptions(ids, turn)
            .for_each(|(leaf, parent)| world.relate(leaf, ChildOf, parent).unwrap());
        let parent = world.parent(ids[n - 1]).unwrap();
        read(world.get::<Position>(parent).unwrap())
    })
}

fn observe_plainly(world: &mut World) {
    world.on_event::<Alarm>(|_, _, _, _| ALARMS.bump());
}

fn observe_with_parameters(world: &mut World) {
    world.observe(|_: On<Alarm>| ALARMS.bump()).unwrap();
}

fn entity_events(n: usize, observe: fn(&mut World)) -> Trial {
    lookups_with(n, |Sheaf(world), ids| {
        fleet(ids).for_each(|(child, parent)| world.relate(child, ChildOf, parent).unwrap());
        observe(world);
        |Sheaf(world): &mut Sheaf, ids: &[Entity]| {
            ids.iter().skip(OFFICERS).for_each(|&id| _ = world.trigger(id, Alarm));
            ALARMS.take()
        }
    })
}
