//! Birds form flocks in a sky that wraps. It draws each with its trail, coloured by its heading.
//!
//! The rules and the sizes are those that the repository JuliaDynamics/ABMFrameworksComparison
//! declares. `model.rs` has the model.

#[path = "../agent_runner/mod.rs"]
mod agent_runner;
mod experiment;
mod model;
#[cfg(test)]
mod plain;

use std::f64::consts::TAU;
use std::process::ExitCode;

use agent_runner::{Canvas, Colour, Model};
use experiment::{LARGE, SMALL, STEPS, outcome, start};
use glam::DVec2;
use model::{Heading, Sky};
use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

const PIXELS: usize = 900;
const TRAIL_STEPS: usize = 16;

fn main() -> ExitCode {
    let about = "Birds keep together, keep their distance and match their headings";
    Model {
        name: "flocking",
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

/// The length of the mean heading is 1 if all birds fly the same way.
fn describe(world: &World) -> String {
    let sum = world.query::<&Heading>().par_reduce(|| DVec2::ZERO, |it| it.0, |a, b| a + b);
    format!(
        "{} birds have a mean heading of length {:.3}",
        world.len(),
        sum.length() / world.len() as f64
    )
}

fn draw(sky: Sky, history: &[Snapshot]) -> Result<Canvas> {
    let mut canvas = Canvas::new(PIXELS, PIXELS, [12, 14, 22]);
    let pixel = |place: DVec2| (place * PIXELS as f64 / sky.side).to_array();
    for (age, step) in history.iter().rev().take(TRAIL_STEPS).enumerate().rev() {
        let freshness = 1.0 - age as f64 / TRAIL_STEPS as f64;
        for [place, heading] in outcome(&step.fork()) {
            let from = place - heading * sky.habits.speed;
            let thickness = if age == 0 { 4.0 } else { 1.0 };
            canvas.line(pixel(from), pixel(place), thickness, colour(heading, freshness));
        }
    }
    Ok(canvas)
}

fn colour(heading: DVec2, brightness: f64) -> Colour {
    let channel = |third: f64| 0.65 + 0.35 * (heading.to_angle() + third * TAU / 3.0).cos();
    [0.0, 1.0, 2.0].map(|third| (25.0 + 230.0 * brightness * channel(third)) as u8)
}

#[test]
fn every_step_is_that_of_plain_vecs_whatever_the_tables() -> Result<()> {
    for (sky, seed, steps) in [(SMALL, 1, STEPS), (LARGE, 2, 30)] {
        let (mut world, mut schedule) = start(sky, seed)?;
        let mut disturbed = world.snapshot()?.fork();
        agent_runner::disturb(&mut disturbed)?;
        let mut plain = plain::Plain::new(sky, seed);
        for step in 0..steps {
            schedule.step(&mut world)?;
            schedule.step(&mut disturbed)?;
            plain.step();
            let own = outcome(&world);
            assert!(own == outcome(&disturbed), "step {step} of seed {seed}");
            for (own, expected) in own.as_flattened().iter().zip(plain.outcome().as_flattened()) {
                assert!(own.distance(*expected) < 1e-9, "{own} is not {expected} in step {step}");
            }
        }
    }
    Ok(())
}
