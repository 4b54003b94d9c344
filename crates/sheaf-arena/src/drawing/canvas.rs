//! A picture in memory, with glowing shapes and text. It knows nothing of the game.

use font8x8::legacy::BASIC_LEGACY;
use glam::{Vec2, Vec3};
use sheaf_ecs::prelude::*;

/// How many pixels a shape's light reaches.
const GLOW: f32 = 9.0;

/// The frame being drawn. It is transient, so saves, snapshots and checksums leave it out.
#[derive(Resource)]
#[resource(transient)]
pub struct Canvas {
    pixels: Vec<u32>,
    backdrop: Vec<u32>,
}

impl Canvas {
    /// In pixels.
    pub const WIDTH: usize = 960;
    /// In pixels.
    pub const HEIGHT: usize = 640;
    pub(super) const SIZE: Vec2 = Vec2::new(Self::WIDTH as f32, Self::HEIGHT as f32);

    /// Clears to the colours that `backdrop` gives each point.
    pub(super) fn new(backdrop: impl Fn(Vec2) -> Vec3) -> Self {
        let mut canvas = Self { pixels: vec![0; Self::WIDTH * Self::HEIGHT], backdrop: Vec::new() };
        canvas.shade(Vec2::ZERO, Self::SIZE, |point, _| backdrop(point));
        canvas.backdrop = canvas.pixels.clone();
        canvas
    }

    /// Row by row from the top, as `0xRRGGBB`.
    pub fn pixels(&self) -> &[u32] {
        &self.pixels
    }

    pub(super) fn clear(&mut self) {
        self.pixels.copy_from_slice(&self.backdrop);
    }

    /// Recolours each pixel between two corners, given its centre and its colour.
    pub(super) fn shade(&mut self, min: Vec2, max: Vec2, shader: impl Fn(Vec2, Vec3) -> Vec3) {
        let [min, max] = [min, max].map(|corner| corner.min(Self::SIZE).as_usizevec2());
        for y in min.y..max.y {
            for x in min.x..max.x {
                let pixel = &mut self.pixels[y * Self::WIDTH + x];
                *pixel = pack(shader(Vec2::new(x as f32, y as f32) + 0.5, rgb(*pixel)));
            }
        }
    }

    pub(super) fn fill(&mut self, corner: Vec2, size: Vec2, colour: Vec3) {
        self.shade(corner, corner + size, |_, _| colour);
    }

    /// Draws a dark shape with a glowing edge, which lies within `radius` of `centre`.
    /// `distance` says how far an offset from the centre is outside it, or inside if negative.
    pub(super) fn neon(
        &mut self,
        centre: Vec2,
        radius: f32,
        colour: Vec3,
        distance: impl Fn(Vec2) -> f32,
    ) {
        self.shade(centre - radius - GLOW, centre + radius + GLOW, |point, behind| {
            let distance = distance(point - centre);
            let inside = (-distance).clamp(0.0, 1.0);
            behind.lerp(colour * 0.14, inside) + colour * light(distance)
        });
    }

    /// Writes lines whose letters are 8 × `scale` pixels wide.
    pub(super) fn text(&mut self, corner: Vec2, scale: f32, colour: Vec3, text: &str) {
        for (line, row) in text.lines().zip(0_u16..) {
            for (letter, column) in line.chars().zip(0_u16..=u16::MAX) {
                let Some(glyph) = BASIC_LEGACY.get(letter as usize) else { continue };
                let corner = corner + Vec2::new(column.into(), row.into()) * CELL * scale;
                self.shade(corner, corner + 8.0 * scale, |point, behind| {
                    let dot = ((point - corner) / scale).as_usizevec2().map(|at| at.min(7));
                    if glyph[dot.y] >> dot.x & 1 == 1 { colour } else { behind }
                });
            }
        }
    }

    /// As [`text`](Self::text), halfway across the canvas.
    pub(super) fn centred_text(&mut self, top: f32, scale: f32, colour: Vec3, text: &str) {
        let letters = text.lines().map(str::len).max().unwrap_or(0);
        let left = (Self::SIZE.x - letters as f32 * CELL.x * scale) / 2.0;
        self.text(Vec2::new(left, top), scale, colour, text);
    }
}

/// The room for one letter, before scaling.
const CELL: Vec2 = Vec2::new(8.0, 13.0);

/// How bright a glowing line makes a point at this distance from it.
pub fn light(distance: f32) -> f32 {
    let line = (1.5 - distance.abs()).clamp(0.0, 1.0);
    let halo = (1.0 - distance.abs() / GLOW).max(0.0);
    line * 0.85 + halo * halo * 0.35
}

/// Splits `0xRRGGBB` into channels from 0 to 1.
pub const fn rgb(colour: u32) -> Vec3 {
    let [_, red, green, blue] = colour.to_be_bytes();
    Vec3::new(red as f32 / 255.0, green as f32 / 255.0, blue as f32 / 255.0)
}

fn pack(colour: Vec3) -> u32 {
    let [red, green, blue] = (colour * 255.0 + 0.5).to_array().map(|channel| channel as u8);
    u32::from_be_bytes([0, red, green, blue])
}
