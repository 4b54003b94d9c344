//! bevy_ecs: finding changes with `Changed<T>`, and by scanning ticks behind a summary tick.

use bench_harness::kernel::read;
use bench_harness::workload::{Changes, changed};
use bench_harness::{Contender, Vec3, vector_component};
use bevy_ecs::change_detection::ContiguousRef;
use bevy_ecs::prelude::*;

vector_component!(
    #[derive(Component)]
    Plain
);
vector_component!(
    #[derive(Component)]
    #[component(summary_tick)]
    Summarised
);

pub fn contenders() -> Vec<Contender> {
    [changed::<Filter>("bevy/filter"), changed::<Summary>("bevy/summary")].concat()
}

struct Filter {
    world: World,
    query: QueryState<&'static Plain, Changed<Plain>>,
}

impl Changes for Filter {
    type Id = Entity;

    fn new() -> Self {
        let mut world = World::new();
        Self { query: world.query_filtered(), world }
    }

    fn spawn(&mut self, value: Vec3) -> Entity {
        self.world.spawn(Plain::from(value)).id()
    }

    fn write(&mut self, id: Entity) {
        self.world.get_mut::<Plain>(id).unwrap().x += 1.0;
    }

    fn read_changed(&mut self) -> u64 {
        let sum = self.query.iter(&self.world).map(read).sum();
        self.world.clear_trackers();
        sum
    }
}

struct Summary {
    world: World,
    query: QueryState<Ref<'static, Summarised>>,
}

impl Changes for Summary {
    type Id = Entity;

    fn new() -> Self {
        let mut world = World::new();
        Self { query: world.query(), world }
    }

    fn spawn(&mut self, value: Vec3) -> Entity {
        self.world.spawn(Summarised::from(value)).id()
    }

    fn write(&mut self, id: Entity) {
        self.world.get_mut::<Summarised>(id).unwrap().x += 1.0;
    }

    fn read_changed(&mut self) -> u64 {
        let mut sum = 0;
        for column in self.query.contiguous_iter(&self.world).unwrap() {
            let (values, ticks) = ContiguousRef::split(column);
            if ticks.summary_tick_is_changed() != Some(false) {
                let rows = values.iter().zip(ticks.is_changed_iter());
                sum +=
                    rows.filter(|&(_, changed)| changed).map(|(value, _)| read(value)).sum::<u64>();
            }
        }
        self.world.clear_trackers();
        sum
    }
}
