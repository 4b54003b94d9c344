//! hecs: the whole frame, as plain calls and one command buffer.

use bench_harness::Digest;
use bench_harness::kernel::{advance, orbit};
use bench_harness::workload::{Game, HEALTH, Script, index_of, orbits};
use hecs::{CommandBuffer, Entity, Satisfies, World};

use super::{Position, Rotation, Transform, Velocity, standard};

struct Health(u32);
struct Orbiter;
struct Stunned;

#[derive(Default)]
pub struct Arena {
    world: World,
    commands: CommandBuffer,
    script: Script<Entity>,
}

impl Game for Arena {
    type Id = Entity;

    fn new() -> Self {
        Self::default()
    }

    fn script(&mut self) -> &mut Script<Entity> {
        &mut self.script
    }

    fn frame(&mut self) {
        let Self { world, commands, script } = self;
        let dt = script.dt;
        let orbiters = world.query_mut::<(&mut Position, &mut Velocity)>().with::<&Orbiter>();
        orbiters.into_iter().for_each(|(p, v)| orbit(p, v, dt));
        let movers = world.query_mut::<(&mut Position, &Velocity)>();
        movers.into_iter().for_each(|(p, v)| advance(p, v, dt));

        let mut healths = world.view_mut::<&mut Health>();
        for &id in &script.hit {
            healths.get_mut(id).unwrap().0 -= 1;
        }
        drop(healths);

        script.stunned.iter().for_each(|&id| commands.insert_one(id, Stunned));
        script.recovered.iter().for_each(|&id| commands.remove_one::<Stunned>(id));
        script.doomed.iter().for_each(|&id| commands.despawn(id));
        for index in script.born.clone() {
            let (t, p, r, v) = standard(index);
            if orbits(index) {
                commands.spawn((t, p, r, v, Health(HEALTH), Orbiter));
            } else {
                commands.spawn((t, p, r, v, Health(HEALTH)));
            }
        }
        commands.run_on(world);
    }

    fn roster(&mut self, mut visit: impl FnMut(Entity, &[f32; 16])) {
        self.world
            .query_mut::<(Entity, &Transform)>()
            .into_iter()
            .for_each(|(id, t)| visit(id, &t.0));
    }

    fn digest(&mut self) -> Digest {
        type All<'a> = (&'a Transform, &'a Position, &'a Rotation, &'a Velocity, &'a Health);
        let mut digest = Digest::default();
        for ((t, p, r, v, health), stunned) in self.world.query_mut::<(All, Satisfies<&Stunned>)>()
        {
            digest.add_body(&t.0, p, r, v);
            digest.add([index_of(&t.0) as u64, health.0.into(), stunned.into()]);
        }
        digest
    }
}
