//! Households of two groups move until enough of their neighbours are like them.

use sheaf_ecs::{Result, prelude::*};

#[derive(Resource, Data, Clone, Copy)]
pub struct Town {
    pub side: i32,
    pub households: usize,
    pub radius: u32,
    /// How many neighbours of its own group make a household happy.
    pub wanted: usize,
}

#[derive(Component, Data, Clone)]
pub struct Home(pub [i32; 2]);

#[derive(Component, Data, Clone)]
pub struct Household {
    pub group: u8,
    pub happy: bool,
}

pub fn set_up(world: &mut World, town: Town) -> Result<()> {
    let cells = random_cells([town.side; 2], town.households, world.resource_mut::<Random>()?)?;
    let households = [0, 1].map(|group| Household { group, happy: false });
    world.spawn_batch(cells.into_iter().map(Home).zip(households.into_iter().cycle()));
    world.insert_resource(town);
    world.add_grid([town.side; 2], |home: &Home| home.0)
}

pub fn settle(
    mut households: Query<&mut Household>,
    mut grid: GridMut<Home>,
    town: Res<Town>,
    mut random: ResMut<Random>,
) -> Result<()> {
    for id in households.shuffled_where(&mut random, |household| !household.happy) {
        let group = households.get(id)?.group;
        let neighbours = households.iter_many(grid.neighbours(grid.get(id)?.0, town.radius));
        if neighbours.filter(|neighbour| neighbour.group == group).count() >= town.wanted {
            households.get_mut(id)?.happy = true;
        } else if let Some(cell) = grid.random_empty(&mut random) {
            grid.set(id, Home(cell))?;
        }
    }
    Ok(())
}
