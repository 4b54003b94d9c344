//! A picture made of boxes and lines, which is written as a PNG.

#![allow(dead_code, reason = "each model draws with a part of this")]

use std::fs::File;
use std::io::BufWriter;

pub type Colour = [u8; 3];

pub struct Canvas {
    width: usize,
    pixels: Vec<Colour>,
}

impl Canvas {
    pub fn new(width: usize, height: usize, background: Colour) -> Self {
        Self { width, pixels: vec![background; width * height] }
    }

    /// Fills the square of `side` pixels that has this top left corner.
    pub fn square(&mut self, [left, top]: [usize; 2], side: usize, colour: Colour) {
        for row in self.pixels.chunks_mut(self.width).skip(top).take(side) {
            row.iter_mut().skip(left).take(side).for_each(|pixel| *pixel = colour);
        }
    }

    /// Draws a smooth line with round ends. It is a dot if they are the same.
    pub fn line(&mut self, from: [f64; 2], to: [f64; 2], thickness: f64, colour: Colour) {
        let [from, to] = [from, to].map(glam::DVec2::from);
        let low = (from.min(to) - thickness).as_uvec2();
        let high = (from.max(to) + thickness + 1.0).as_uvec2();
        let rows = self.pixels.chunks_mut(self.width).zip(0..high.y);
        for (row, y) in rows.skip(low.y as usize) {
            for (pixel, x) in row.iter_mut().zip(0..high.x).skip(low.x as usize) {
                let offset = glam::UVec2::new(x, y).as_dvec2() + 0.5 - from;
                let along = offset.dot(to - from) / from.distance_squared(to).max(1e-9);
                let distance = offset.distance((to - from) * along.clamp(0.0, 1.0));
                let cover = (thickness / 2.0 + 0.5 - distance).clamp(0.0, 1.0);
                for (old, new) in pixel.iter_mut().zip(colour) {
                    *old = (f64::from(*old) * (1.0 - cover) + f64::from(new) * cover).round() as u8;
                }
            }
        }
    }

    pub fn write(&self, file: File) -> Result<(), png::EncodingError> {
        let height = self.pixels.len() / self.width;
        let mut encoder = png::Encoder::new(BufWriter::new(file), self.width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()
    }
}
