//! sky_ecs: the whole frame, as plain calls and one command buffer.

use bench_harness::Digest;
use bench_harness::kernel::{advance_all, orbit_all};
use bench_harness::workload::{Game, HEALTH, Script, index_of, orbits};
use sky_ecs::{CommandBuffer, EntityId, PreparedEntityAccessor, PreparedQuery, With, World};

use super::{Position, Rotation, Transform, Velocity, standard};

struct Health(u32);
struct Orbiter;
struct Stunned;

#[derive(Default)]
pub struct Arena {
    world: World,
    orbiters: PreparedQuery<(&'static mut Position, &'static mut Velocity), With<Orbiter>>,
    movers: PreparedQuery<(&'static mut Position, &'static Velocity)>,
    healths: PreparedEntityAccessor<Health>,
    commands: CommandBuffer,
    script: Script<EntityId>,
}

impl Game for Arena {
    type Id = EntityId;

    fn new() -> Self {
        Self::default()
    }

    fn script(&mut self) -> &mut Script<EntityId> {
        &mut self.script
    }

    fn frame(&mut self) {
        let Self { world, orbiters, movers, healths, commands, script } = self;
        let dt = script.dt;
        orbiters.for_each_chunk(&mut *world, |p, v| orbit_all(p, v, dt));
        movers.for_each_chunk(&mut *world, |p, v| advance_all(p, v, dt));

        let mut healths = healths.bind_mut(world);
        for &id in &script.hit {
            healths.get_mut(id).unwrap().0 -= 1;
        }

        script.stunned.iter().for_each(|&id| commands.insert(id, Stunned));
        script.recovered.iter().for_each(|&id| commands.remove::<Stunned>(id));
        script.doomed.iter().for_each(|&id| commands.despawn(id));
        // The buffer makes a batch of consecutive spawns of one kind.
        for index in script.born.clone().filter(|&index| orbits(index)) {
            let (t, p, r, v) = standard(index);
            commands.spawn((t, p, r, v, Health(HEALTH), Orbiter));
        }
        for index in script.born.clone().filter(|&index| !orbits(index)) {
            let (t, p, r, v) = standard(index);
            commands.spawn((t, p, r, v, Health(HEALTH)));
        }
        commands.apply(world);
    }

    fn roster(&mut self, mut visit: impl FnMut(EntityId, &[f32; 16])) {
        self.world.query::<&Transform>().for_each_with_entity(|id, t| visit(id, &t.0));
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        let query = self.world.query::<(&Transform, &Position, &Rotation, &Velocity, &Health)>();
        query.for_each_with_entity(|id, t, p, r, v, health| {
            let stunned = self.world.has::<Stunned>(id);
            digest.add_body(&t.0, p, r, v);
            digest.add([index_of(&t.0) as u64, health.0.into(), stunned.into()]);
        });
        digest
    }
}
