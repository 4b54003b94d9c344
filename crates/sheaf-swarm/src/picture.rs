//! Draws the stars as a long exposure would show them.

use std::fs::File;
use std::io::BufWriter;

use sheaf_ecs::prelude::*;

use crate::simulation::{Heat, Life, Position};

const WIDTH: usize = 1600;
const HEIGHT: usize = 1000;
const PIXELS_PER_UNIT: f32 = 185.0;

type Colour = [f32; 3];

const SKY: Colour = [0.0008, 0.001, 0.003];
const COOL: Colour = [1.0, 0.45, 0.16];
const HOT: Colour = [0.16, 0.42, 1.0];
/// The glow of the gas around a newborn cluster.
const NEBULA: Colour = [2.2, 0.5, 1.1];

pub fn write(world: &World, file: File) -> Result<(), png::EncodingError> {
    let sharp = expose(world);
    let (near, far) = (blurred(&sharp, 1), blurred(&sharp, 9));
    let mut bytes = Vec::with_capacity(WIDTH * HEIGHT * 3);
    for ((sharp, near), far) in sharp.iter().zip(near).zip(far) {
        bytes.extend((0..3).map(|channel| {
            let light =
                SKY[channel] + 0.35 * sharp[channel] + 0.4 * near[channel] + 0.45 * far[channel];
            (255.0 * (1.0 - (-light).exp()).sqrt()) as u8
        }));
    }
    let mut encoder = png::Encoder::new(BufWriter::new(file), WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    writer.finish()
}

/// Adds up the light on each pixel. The total is the same for any number of stars.
fn expose(world: &World) -> Vec<Colour> {
    let mut pixels = vec![[0.0; 3]; WIDTH * HEIGHT];
    let brightness = 100_000.0 / world.len() as f32;
    world.query::<(&Position, &Life, &Heat)>().for_each(|(position, life, heat)| {
        let x = WIDTH as f32 / 2.0 + position.x * PIXELS_PER_UNIT;
        let y = HEIGHT as f32 / 2.0 - position.y * PIXELS_PER_UNIT;
        if (0.0..WIDTH as f32).contains(&x) && (0.0..HEIGHT as f32).contains(&y) {
            let colour = mix(NEBULA, mix(COOL, HOT, heat.0), (life.age / 0.2).min(1.0));
            add(&mut pixels[y as usize * WIDTH + x as usize], colour, brightness);
        }
    });
    pixels
}

/// Two box blurs in each direction.
fn blurred(pixels: &[Colour], radius: usize) -> Vec<Colour> {
    let weight = 1.0 / (2 * radius + 1) as f32;
    // A horizontal pass goes row by row, so that nothing spills from one edge to the other.
    let passes = [(1, WIDTH), (WIDTH, pixels.len())].repeat(2);
    passes.into_iter().fold(pixels.to_vec(), |source, (stride, span)| {
        let mut result = vec![[0.0; 3]; source.len()];
        let spread = |to: &mut [Colour], from: &[Colour]| {
            to.iter_mut().zip(from).for_each(|(to, from)| add(to, *from, weight));
        };
        for (to, from) in result.chunks_mut(span).zip(source.chunks(span)) {
            spread(to, from);
            for shift in (1..=radius).map(|distance| distance * stride) {
                spread(to, &from[shift..]);
                spread(&mut to[shift..], from);
            }
        }
        result
    })
}

fn mix(from: Colour, to: Colour, share: f32) -> Colour {
    std::array::from_fn(|channel| from[channel] + (to[channel] - from[channel]) * share)
}

fn add(pixel: &mut Colour, colour: Colour, weight: f32) {
    *pixel = std::array::from_fn(|channel| pixel[channel] + colour[channel] * weight);
}
