//! Sheep eat grass, wolves eat sheep, and both breed and starve.

use sheaf_ecs::{Result, prelude::*};

#[derive(Resource, Data, Clone, Copy)]
pub struct Land {
    pub side: i32,
    /// The steps that eaten grass takes to grow back.
    pub regrowth: u8,
    pub sheep: Species,
    pub wolves: Species,
}

#[derive(Data, Clone, Copy)]
pub struct Species {
    pub count: usize,
    /// The chance of breeding in a step.
    pub fertility: f64,
    /// The energy that a meal gives.
    pub meal: u32,
}

#[derive(Data, Clone, Copy)]
pub struct Animal {
    pub cell: [i32; 2],
    pub energy: f64,
    fertility: f64,
    meal: f64,
}

#[derive(Component, Data, Clone)]
pub struct Sheep(pub Animal);

#[derive(Component, Data, Clone)]
pub struct Wolf(pub Animal);

/// The steps until the grass of each cell is grown.
#[derive(Resource, Data, Clone)]
pub struct Grass(pub CellValues<u8>);

impl Animal {
    fn new(species: Species, side: i32, random: &mut Random) -> Self {
        let cell = [side; 2].map(|side| random.random_range(0..side));
        let energy = random.random_range(1..=2 * species.meal).into();
        Self { cell, energy, fertility: species.fertility, meal: species.meal.into() }
    }

    fn breed(&mut self, random: &mut Random) -> Option<Self> {
        (random.random::<f64>() < self.fertility).then(|| {
            self.energy /= 2.0;
            *self
        })
    }
}

pub fn set_up(world: &mut World, land: Land) -> Result<()> {
    let Land { side, regrowth, sheep, wolves } = land;
    world.resource_scope(|world, random: &mut Random| {
        world.spawn_batch((0..sheep.count).map(|_| Sheep(Animal::new(sheep, side, random))));
        world.spawn_batch((0..wolves.count).map(|_| Wolf(Animal::new(wolves, side, random))));
        let wait = |_| if random.random() { 0 } else { random.random_range(1..=regrowth) };
        world.insert_resource(Grass(CellValues::from_fn([side; 2], wait)));
    })?;
    world.insert_resource(land);
    world.add_grid([side; 2], |sheep: &Sheep| sheep.0.cell)
}

/// The barrier shows the wolves which sheep have starved, and the new lambs.
pub fn step() -> Systems {
    (graze, Barrier, hunt, regrow).into_systems()
}

fn graze(
    mut flock: Query<&mut Sheep>,
    mut grass: ResMut<Grass>,
    land: Res<Land>,
    mut random: ResMut<Random>,
    mut commands: Commands,
) -> Result<()> {
    let mut lambs = Vec::new();
    for id in flock.shuffled(&mut random) {
        let Sheep(sheep) = flock.get_mut(id)?;
        sheep.cell = grass.0.random_neighbour(sheep.cell, &mut random);
        sheep.energy -= 1.0;
        if grass.0[sheep.cell] == 0 {
            grass.0[sheep.cell] = land.regrowth;
            sheep.energy += sheep.meal;
        }
        if sheep.energy < 1.0 {
            commands.despawn(id);
        } else {
            lambs.extend(sheep.breed(&mut random).map(Sheep));
        }
    }
    // Spawns that follow one another are made in bulk.
    commands.spawn_batch(lambs);
    Ok(())
}

fn hunt(
    mut pack: Query<&mut Wolf>,
    mut flock: GridMut<Sheep>,
    mut random: ResMut<Random>,
    mut commands: Commands,
) -> Result<()> {
    let mut cubs = Vec::new();
    for id in pack.shuffled(&mut random) {
        let Wolf(wolf) = pack.get_mut(id)?;
        wolf.cell = flock.random_neighbour(wolf.cell, &mut random);
        wolf.energy -= 1.0;
        if let Some(&prey) = flock.at(wolf.cell).first() {
            // The despawn waits for the barrier, and the next wolf must not find this sheep.
            flock.hide(prey);
            commands.despawn(prey);
            wolf.energy += wolf.meal;
        }
        if wolf.energy < 0.0 {
            commands.despawn(id);
        } else {
            cubs.extend(wolf.breed(&mut random).map(Wolf));
        }
    }
    commands.spawn_batch(cubs);
    Ok(())
}

fn regrow(mut grass: ResMut<Grass>) {
    grass.0.iter_mut().for_each(|wait| *wait = wait.saturating_sub(1));
}
