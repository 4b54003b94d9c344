//! sky_ecs: small jobs that most games have. It has no events or hierarchies, and lends no two
//! entities at once.

use std::hint::black_box;

use bench_harness::kernel::{advance, is_low, read};
use bench_harness::workload::*;
use bench_harness::{Contender, Digest, Trial, Work};
use sky_ecs::{CommandBuffer, EntityId, PreparedEntityAccessor, PreparedQuery, With, World};

use super::{Mark, Position, Sky, Velocity, add_marks, standard, sum_marks};

struct Target(EntityId);

struct Label(String);

struct Score(u64);

struct Bonus(u64);

pub fn contenders() -> Vec<Contender> {
    let sky = |work, build| Contender::new(work, "sky", build);
    vec![
        sky(Work::SmallQuery, |n| asking(n, FEW, add_marks, small_query)),
        sky(Work::Optional, |n| half_marked(n, add_marks, optional)),
        sky(Work::Search, search),
        sky(Work::Has, has),
        sky(Work::Follow, follow),
        sky(Work::Overwrite, |n| writes(n, overwrite)),
        sky(Work::StagedEdits, staged_edits),
        sky(Work::DespawnAtRandom, despawning_at_random::<Sky>),
        sky(Work::Labels, labels),
        sky(Work::Clear, |n| clearing(n, |Sky(world)| world.clear())),
        sky(Work::Resources, resources),
    ]
}

fn small_query(_: &mut Sky) -> impl FnMut(&mut Sky) -> u64 + use<> {
    let mut query = PreparedQuery::<&Position, With<Mark>>::new();
    move |Sky(world)| {
        let mut sum = 0;
        query.for_each(&*world, |position| sum += read(position));
        sum
    }
}

fn optional(_: &mut Sky) -> impl FnMut(&mut Sky, f32) + use<> {
    let mut query = PreparedQuery::<(&mut Position, &Velocity, Option<&Mark>)>::new();
    move |Sky(world), dt| {
        query.for_each(world, |p, v, mark| {
            advance(p, v, mark.map_or(dt, |mark| dt + mark.0 as f32))
        });
    }
}

fn search(n: usize) -> Trial {
    let mut found = Vec::new();
    let mut query = PreparedQuery::<&Position>::new();
    lookups_with(n, |_, _| {
        move |Sky(world): &mut Sky, _: &[EntityId]| {
            found.clear();
            query.for_each_with_entity(&*world, |id, position| {
                if is_low(position) {
                    found.push(id);
                }
            });
            found.len() as u64
        }
    })
}

fn has(n: usize) -> Trial {
    lookups_with(n, |world, ids| {
        add_marks(world, half(ids));
        |Sky(world): &mut Sky, ids: &[EntityId]| {
            ids.iter().filter(|&&id| world.has::<Mark>(id)).count() as u64
        }
    })
}

fn follow(n: usize) -> Trial {
    let mut accessor = PreparedEntityAccessor::<Position>::new();
    let mut followers = PreparedQuery::<(&Position, &Target)>::new();
    lookups_with(n, |Sky(world), ids| {
        pursuits(ids).for_each(|(id, target)| assert!(world.insert(id, Target(target))));
        move |Sky(world): &mut Sky, _: &[EntityId]| {
            let positions = accessor.bind(world);
            let mut sum = 0;
            followers.for_each(&*world, |p, target| {
                sum += read(p) ^ read(positions.get(target.0).unwrap());
            });
            sum
        }
    })
}

fn overwrite(Sky(world): &mut Sky, id: EntityId) {
    assert!(world.insert(id, Velocity::default()));
}

/// Each kind of edit keeps a buffer, so that its memory is reused.
fn staged_edits(n: usize) -> Trial {
    fn staged(edit: impl Fn(&mut CommandBuffer, EntityId)) -> impl FnMut(&mut Sky, &[EntityId]) {
        let mut commands = CommandBuffer::new();
        move |Sky(world), ids| {
            ids.iter().for_each(|&id| edit(&mut commands, id));
            commands.apply(world);
        }
    }

    let add = staged(|commands, id| commands.insert(id, Mark(1)));
    add_remove(n, add, staged(CommandBuffer::remove::<Mark>), sum_marks)
}

fn labels(n: usize) -> Trial {
    labelling(
        n,
        |Sky(world), index, label| {
            let (t, p, r, v) = standard(index);
            world.spawn((t, p, r, v, Label(label)))
        },
        |Sky(world)| {
            let mut sum = 0;
            world.query::<&Label>().for_each(|label| sum += label.0.len());
            sum
        },
    )
}

fn resources(n: usize) -> Trial {
    let mut world = World::new();
    world.insert_resource(Score(0));
    world.insert_resource(Bonus(3));
    let pass = move |world: &mut World| {
        for _ in 0..n {
            let world = black_box(&mut *world);
            let bonus = world.get_resource::<Bonus>().unwrap().0;
            world.get_resource_mut::<Score>().unwrap().0 += bonus;
        }
    };
    Trial::new(world, pass, |world| Digest::default().and(world.get_resource::<Score>().unwrap().0))
}
