//! Wolves, sheep and grass. It draws the land at the end, and beside it the three populations over time.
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
use experiment::{LARGE, Outcome, SMALL, STEPS, outcome, start};
use model::{Land, Sheep, Wolf};
use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

const PANEL_PIXELS: usize = 700;
const MARGIN: usize = 20;
const SOIL: Colour = [72, 58, 44];
const GRASS: Colour = [74, 140, 72];
/// Those of the sheep and of the wolves.
const ANIMAL_COLOURS: [Colour; 2] = [[245, 243, 232], [240, 84, 64]];

fn main() -> ExitCode {
    let about = "Sheep eat grass, wolves eat sheep, and both breed and starve";
    Model {
        name: "wolf_sheep",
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
    let sheep = world.query::<&Sheep>().count();
    format!("{sheep} sheep and {} wolves", world.query::<&Wolf>().count())
}

fn draw(land: Land, history: &[Snapshot]) -> Result<Canvas> {
    let outcomes = history.iter().map(|step| outcome(&step.fork())).collect::<Result<Vec<_>>>()?;
    let mut canvas = Canvas::new(2 * PANEL_PIXELS + 3 * MARGIN, PANEL_PIXELS + 2 * MARGIN, [28; 3]);
    draw_land(&mut canvas, land.side as usize, &outcomes[outcomes.len() - 1]);
    draw_populations(&mut canvas, &outcomes);
    Ok(canvas)
}

fn draw_land(canvas: &mut Canvas, side: usize, outcome: &Outcome) {
    let cell_pixels = PANEL_PIXELS / side;
    for (number, wait) in outcome.grass.iter().enumerate() {
        let corner = [number % side, number / side].map(|position| MARGIN + position * cell_pixels);
        canvas.square(corner, cell_pixels, if *wait == 0 { GRASS } else { SOIL });
    }
    for (animals, colour) in outcome.animals.iter().zip(ANIMAL_COLOURS) {
        for (cell, _) in animals {
            let centre = cell.map(|at| MARGIN as f64 + (f64::from(at) + 0.5) * cell_pixels as f64);
            canvas.line(centre, centre, 0.7 * cell_pixels as f64, colour);
        }
    }
}

/// The three curves share one scale, from zero up.
fn draw_populations(canvas: &mut Canvas, outcomes: &[Outcome]) {
    let count = |Outcome { animals: [sheep, wolves], grass }: &Outcome| {
        [grass.iter().filter(|wait| **wait == 0).count(), sheep.len(), wolves.len()]
    };
    let counts: Vec<_> = outcomes.iter().map(count).collect();
    let most = counts.as_flattened().iter().fold(1, |most, count| most.max(*count));
    let last = counts.len() - 1;
    let point = |step: usize, count: usize| {
        let x = 2 * MARGIN + PANEL_PIXELS + PANEL_PIXELS * step / last;
        [x as f64, (MARGIN + PANEL_PIXELS * (most - count) / most) as f64]
    };
    canvas.line(point(0, most), point(0, 0), 1.0, [120; 3]);
    canvas.line(point(0, 0), point(last, 0), 1.0, [120; 3]);
    for (kind, colour) in [GRASS].into_iter().chain(ANIMAL_COLOURS).enumerate() {
        for step in 0..last {
            let [from, to] = [step, step + 1].map(|step| point(step, counts[step][kind]));
            canvas.line(from, to, 2.5, colour);
        }
    }
}

#[test]
fn every_step_is_that_of_plain_vecs_whatever_the_tables() -> Result<()> {
    for (land, seed, steps) in [(SMALL, 1, STEPS), (SMALL, 2, STEPS), (LARGE, 3, 40)] {
        let (mut world, mut schedule) = start(land, seed)?;
        let mut plain = plain::Plain::new(land, seed);
        for step in 0..steps {
            agent_runner::disturb(&mut world)?;
            schedule.step(&mut world)?;
            plain.step();
            assert!(outcome(&world)? == plain.outcome(), "step {step} of seed {seed}");
        }
        let are_alive = outcome(&world)?.animals.iter().all(|animals| animals.len() > 100);
        assert!(are_alive || land.side == SMALL.side);
    }
    Ok(())
}
