//! hecs: small jobs that most games have. It has no events, resources or hierarchies.

use bench_harness::kernel::{advance, collide, is_low, read};
use bench_harness::workload::*;
use bench_harness::{Contender, Trial, Work};
use hecs::{CommandBuffer, Entity, PreparedQuery, With};

use super::{Hecs, Mark, Position, Velocity, add_marks, standard, sum_marks};

struct Target(Entity);

struct Label(String);

pub fn contenders() -> Vec<Contender> {
    let hecs = |work, build| Contender::new(work, "hecs", build);
    vec![
        hecs(Work::SmallQuery, |n| asking(n, FEW, add_marks, small_query)),
        hecs(Work::Optional, |n| half_marked(n, add_marks, |_| optional)),
        hecs(Work::Search, search),
        hecs(Work::Has, has),
        hecs(Work::Follow, follow),
        hecs(Work::Collide, |n| writes_through(n, |_| collide_pairs)),
        hecs(Work::Overwrite, |n| writes(n, overwrite)),
        hecs(Work::StagedEdits, staged_edits),
        hecs(Work::DespawnAtRandom, despawning_at_random::<Hecs>),
        hecs(Work::Labels, labels),
        hecs(Work::Clear, |n| clearing(n, |Hecs(world)| world.clear())),
    ]
}

fn small_query(_: &mut Hecs) -> impl FnMut(&mut Hecs) -> u64 + use<> {
    let mut query = PreparedQuery::<With<&Position, &Mark>>::new();
    move |Hecs(world)| query.query_mut(world).map(read).sum()
}

fn optional(Hecs(world): &mut Hecs, dt: f32) {
    let query = world.query_mut::<(&mut Position, &Velocity, Option<&Mark>)>();
    query
        .into_iter()
        .for_each(|(p, v, mark)| advance(p, v, mark.map_or(dt, |mark| dt + mark.0 as f32)));
}

fn search(n: usize) -> Trial {
    let mut found = Vec::new();
    lookups_with(n, |_, _| {
        move |Hecs(world): &mut Hecs, _: &[Entity]| {
            found.clear();
            for (id, position) in world.query_mut::<(Entity, &Position)>() {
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
        |Hecs(world): &mut Hecs, ids: &[Entity]| {
            ids.iter().filter(|&&id| world.satisfies::<&Mark>(id)).count() as u64
        }
    })
}

fn follow(n: usize) -> Trial {
    lookups_with(n, |Hecs(world), ids| {
        pursuits(ids).for_each(|(id, target)| world.insert_one(id, Target(target)).unwrap());
        |Hecs(world): &mut Hecs, _: &[Entity]| {
            let positions = world.view::<&Position>();
            let mut followers = world.query::<(&Position, &Target)>();
            followers
                .iter()
                .map(|(p, target)| read(p) ^ read(positions.get(target.0).unwrap()))
                .sum()
        }
    })
}

fn collide_pairs(Hecs(world): &mut Hecs, ids: &[Entity]) {
    let mut velocities = world.view_mut::<&mut Velocity>();
    for &pair in ids.as_chunks::<2>().0 {
        let [one, other] = velocities.get_disjoint_mut(pair);
        collide(one.unwrap(), other.unwrap());
    }
}

fn overwrite(Hecs(world): &mut Hecs, id: Entity) {
    world.insert_one(id, Velocity::default()).unwrap();
}

/// Each kind of edit keeps a buffer, so that its memory is reused.
fn staged_edits(n: usize) -> Trial {
    fn staged(edit: impl Fn(&mut CommandBuffer, Entity)) -> impl FnMut(&mut Hecs, &[Entity]) {
        let mut commands = CommandBuffer::new();
        move |Hecs(world), ids| {
            ids.iter().for_each(|&id| edit(&mut commands, id));
            commands.run_on(world);
        }
    }

    let add = staged(|commands, id| commands.insert_one(id, Mark(1)));
    add_remove(n, add, staged(CommandBuffer::remove_one::<Mark>), sum_marks)
}

fn labels(n: usize) -> Trial {
    labelling(
        n,
        |Hecs(world), index, label| {
            let (t, p, r, v) = standard(index);
            world.spawn((t, p, r, v, Label(label)))
        },
        |Hecs(world)| world.query_mut::<&Label>().into_iter().map(|label| label.0.len()).sum(),
    )
}
