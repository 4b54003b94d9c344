//! Finding changes with `Changed<T>`.

use bench_harness::kernel::read;
use bench_harness::workload::{Changes, changed};
use bench_harness::{Contender, Vec3, vector_component};
use sheaf_ecs::prelude::*;

vector_component!(
    #[derive(Component)]
    #[component(tracked)]
    Tracked
);

pub fn contenders() -> [Contender; 2] {
    changed::<Reader>("sheaf")
}

struct Reader {
    world: World,
    last_read: Tick,
}

impl Changes for Reader {
    type Id = Entity;

    fn new() -> Self {
        Self { world: World::new(), last_read: Tick::START }
    }

    fn spawn(&mut self, value: Vec3) -> Entity {
        self.world.spawn(Tracked::from(value))
    }

    fn write(&mut self, id: Entity) {
        self.world.get_mut::<Tracked>(id).unwrap().x += 1.0;
    }

    fn read_changed(&mut self) -> u64 {
        let since = std::mem::replace(&mut self.last_read, self.world.tick());
        let changed = self.world.query::<&Tracked>().filter::<Changed<Tracked>>().since(since);
        changed.iter().map(read).sum()
    }
}
