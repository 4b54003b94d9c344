//! The beings as agents on a grid, who take turns in random order, and an oracle of their walk.

use std::collections::BTreeMap;

use sheaf_ecs::prelude::*;
use sheaf_ecs::rand::Rng as _;

use crate::chance::SplitMix;

const SEED: u64 = 11;
const SIDE: i32 = 3;
const NAME: &str = "wander";

#[derive(Component, Data, Clone, Default)]
#[component(name = "GameCell")]
pub struct Cell([i32; 2]);

/// How often each cell was entered.
#[derive(Resource, Data, Clone)]
#[data(name = "GameTrail")]
struct Trail(CellValues<u32>);

pub fn define(world: &mut World) -> sheaf_ecs::Result<()> {
    world.define_grid([SIDE; 2], |cell: &Cell| cell.0).wrapping().register()
}

pub fn insert_resources(world: &mut World) {
    world.insert_resource(Random::new(SEED));
    world.insert_resource(Trail(CellValues::new([SIDE; 2], 0)));
}

/// The size of the crowd makes each move depend on the turns before it.
fn destination([x, y]: [i32; 2], number: u64, crowd: usize) -> [i32; 2] {
    [(x + (number % 3) as i32) % SIDE, (y + crowd as i32) % SIDE]
}

pub fn wandering() -> Systems {
    let wander = |walkers: Query<Entity, (With<Cell>, Without<Paused>)>,
                  mut grid: GridMut<Cell>,
                  mut trail: ResMut<Trail>,
                  mut random: ResMut<Random>| {
        for walker in walkers.shuffled(&mut random) {
            let from = grid.get(walker).unwrap().0;
            let to = destination(from, random.stream(walker).next_u64(), grid.at(from).len());
            grid.set(walker, Cell(to)).unwrap();
            trail.0[to] += 1;
        }
    };
    wander.named(NAME)
}

#[derive(Clone)]
pub struct Walk {
    /// The beings that are alive after the latest action.
    cells: BTreeMap<Entity, [i32; 2]>,
    trail: [u32; (SIDE * SIDE) as usize],
    generator: SplitMix,
    steps: u64,
    /// What the system's name adds to the key of each step.
    name_key: u64,
}

impl Walk {
    pub fn new() -> Self {
        let mut world = World::new();
        world.insert_resource(Random::new(SEED));
        let note = |random: Res<Random>, mut commands: Commands| {
            commands.insert_resource(Random::new(random.key()));
        };
        Schedule::new().add(Phase::FixedUpdate, note.named(NAME)).step(&mut world).unwrap();
        let first_key = world.resource::<Random>().unwrap().seed();
        Self {
            cells: BTreeMap::new(),
            trail: Default::default(),
            generator: SplitMix(SEED),
            steps: 0,
            name_key: first_key ^ SplitMix::at(SEED, 1),
        }
    }

    /// Takes note of births and deaths.
    pub fn set_population(&mut self, beings: impl Iterator<Item = Entity>) {
        let placed = beings.map(|one| (one, self.cells.get(&one).copied().unwrap_or_default()));
        self.cells = placed.collect();
    }

    pub fn step(&mut self, walkers: Vec<Entity>) {
        self.steps += 1;
        let key = SplitMix::at(SEED, self.steps) ^ self.name_key;
        for walker in self.generator.shuffle(walkers) {
            let stream = SplitMix::at(key, walker.to_bits());
            let from = self.cells[&walker];
            let crowd = self.cells.values().filter(|cell| **cell == from).count();
            let to @ [x, y] = destination(from, SplitMix::at(stream, 0), crowd);
            self.cells.insert(walker, to);
            self.trail[(y * SIDE + x) as usize] += 1;
        }
    }

    pub fn check(&self, world: &World) {
        assert!(world.resource::<Trail>().unwrap().0.iter().eq(&self.trail));
        assert_eq!(world.resource::<Random>().unwrap().step(), self.steps);
        for (being, cell) in &self.cells {
            assert_eq!(world.get::<Cell>(being).unwrap().0, *cell);
        }
    }
}
