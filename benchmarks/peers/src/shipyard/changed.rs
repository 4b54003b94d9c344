//! shipyard: finding changes with modification tracking.

use bench_harness::kernel::read;
use bench_harness::workload::Changes;
use bench_harness::{Vec3, vector_component};
use shipyard::{Component, EntityId, IntoIter, ViewMut, World};

vector_component!(
    #[derive(Component)]
    #[track(Modification)]
    Tracked
);

pub struct Tracking(World);

impl Changes for Tracking {
    type Id = EntityId;

    fn new() -> Self {
        Self(World::new())
    }

    /// Adding does not count as a modification here, so the value is written afterwards.
    fn spawn(&mut self, value: Vec3) -> EntityId {
        let id = self.0.add_entity(Tracked::default());
        **self.0.get::<&mut Tracked>(id).unwrap() = value.into();
        id
    }

    fn write(&mut self, id: EntityId) {
        self.0.get::<&mut Tracked>(id).unwrap().x += 1.0;
    }

    fn read_changed(&mut self) -> u64 {
        self.0.run(|view: ViewMut<Tracked>| {
            let sum = view.modified().iter().map(read).sum();
            view.clear_all_modified();
            sum
        })
    }
}
