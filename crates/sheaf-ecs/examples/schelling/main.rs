//! Schelling's model of segregation. It draws the town before and after.
//!
//! The rules and the sizes are those that the repository JuliaDynamics/ABMFrameworksComparison
//! declares. `model.rs` has the model.

#[path = "../agent_runner/mod.rs"]
mod agent_runner;
mod experiment;
mod model;
#[cfg(test)]
mod plain;

use std::process::ExitCode;

use agent_runner::{Canvas, Colour, Model};
use experiment::{LARGE, SMALL, STEPS, outcome, start};
use model::{Household, Town};
use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

const MAP_PIXELS: usize = 600;
const MARGIN: usize = 20;
const GROUP_COLOURS: [Colour; 2] = [[47, 111, 196], [237, 160, 52]];

fn main() -> ExitCode {
    let about = "Households move until enough of their neighbours are like them";
    Model {
        name: "schelling",
        about,
        small: SMALL,
        large: LARGE,
        steps: STEPS,
        start,
        describe,
        draw,
    }
    .main()
}

fn describe(world: &World) -> String {
    let happy = world.query::<&Household>().iter().filter(|household| household.happy).count();
    format!("{happy} of {} households are happy", world.len())
}

fn draw(town: Town, history: &[Snapshot]) -> Result<Canvas> {
    let mut canvas = Canvas::new(2 * MAP_PIXELS + 3 * MARGIN, MAP_PIXELS + 2 * MARGIN, [250; 3]);
    let cell_pixels = MAP_PIXELS / town.side as usize;
    for (step, left) in [(0, MARGIN), (history.len() - 1, MAP_PIXELS + 2 * MARGIN)] {
        for (cell, group, _) in outcome(&history[step].fork()) {
            let [x, y] = cell.map(|position| position as usize * cell_pixels);
            canvas.square([left + x, MARGIN + y], cell_pixels, GROUP_COLOURS[usize::from(group)]);
        }
    }
    Ok(canvas)
}

#[test]
fn every_step_is_that_of_plain_vecs_whatever_the_tables() -> Result<()> {
    for (town, seed) in [(SMALL, 1), (SMALL, 2), (LARGE, 3)] {
        let (mut world, mut schedule) = start(town, seed)?;
        let mut plain = plain::Plain::new(town, seed);
        agent_runner::disturb(&mut world)?;
        for step in 0..STEPS {
            schedule.step(&mut world)?;
            plain.step();
            assert!(outcome(&world) == plain.outcome(), "step {step} of seed {seed}");
        }
        let happy = outcome(&world).iter().filter(|(_, _, happy)| *happy).count();
        assert!(happy > town.households * 95 / 100, "{happy}");
    }
    Ok(())
}
