//! Seven systems of mixed kinds, after those that abeimler/ecs_benchmark describes.
//!
//! A frame calls [`travel`], [`tick`], [`wander`], [`revive`], [`fight`], [`dress`] and
//! [`Screen::draw`] on every entity. Those that share a component run in that order.

use crate::Digest;

pub type Vec2 = [f32; 2];

/// What an entity keeps track of from frame to frame.
pub struct Thoughts {
    ticks: u32,
    seconds: f64,
    restless: bool,
    random: u32,
}

#[derive(Clone, Copy)]
pub enum Side {
    Hero,
    Monster,
    Bystander,
}

pub struct Vitals {
    points: i32,
    most: i32,
    status: Status,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Spawning,
    Alive,
    Dead,
}

pub struct Strength {
    attack: i32,
    defence: i32,
}

/// The values of the `index`th entity.
pub fn values(index: usize) -> (Vec2, Vec2, Thoughts, Side, Vitals, Strength) {
    let mut rng = fastrand::Rng::with_seed(index as u64);
    let spot = [rng.f32() * Screen::WIDTH as f32, rng.f32() * Screen::HEIGHT as f32];
    let thoughts =
        Thoughts { ticks: rng.u32(..10), seconds: 0.0, restless: false, random: rng.u32(1..) };
    let side = match rng.u8(..100) {
        0..3 => Side::Bystander,
        3..30 => Side::Hero,
        _ => Side::Monster,
    };
    let vitals = Vitals { points: 0, most: rng.i32(4..15), status: Status::Spawning };
    let strength = Strength { attack: rng.i32(3..10), defence: rng.i32(2..8) };
    (spot, [1.0, 1.0], thoughts, side, vitals, strength)
}

#[inline(always)]
pub fn travel(spot: &mut Vec2, heading: &Vec2, dt: f32) {
    spot[0] += heading[0] * dt;
    spot[1] += heading[1] * dt;
}

#[inline(always)]
pub fn tick(thoughts: &mut Thoughts, dt: f32) {
    thoughts.ticks = (thoughts.ticks + 1) % 1_000_000;
    thoughts.seconds += 0.0001 * f64::from(dt);
    thoughts.restless = !thoughts.restless;
    thoughts.random ^= thoughts.random << 13;
    thoughts.random ^= thoughts.random >> 17;
    thoughts.random ^= thoughts.random << 5;
}

/// Picks a new heading on every tenth frame.
#[inline(always)]
pub fn wander(spot: &Vec2, heading: &mut Vec2, thoughts: &Thoughts) {
    if thoughts.ticks.is_multiple_of(10) {
        let near = (thoughts.random % 11) as f32 - 5.0;
        let far = (thoughts.random % 21) as f32 - 10.0;
        *heading = if spot[0] > spot[1] { [near, far] } else { [far, near] };
    }
}

#[inline(always)]
pub fn revive(vitals: &mut Vitals) {
    match vitals.status {
        Status::Alive if vitals.points <= 0 => vitals.status = Status::Dead,
        Status::Alive => {}
        Status::Dead => vitals.status = Status::Spawning,
        Status::Spawning => {
            vitals.points = vitals.most;
            vitals.status = Status::Alive;
        }
    }
}

#[inline(always)]
pub fn fight(vitals: &mut Vitals, strength: &Strength) {
    let damage = strength.attack - strength.defence;
    if vitals.points > 0 && damage > 0 {
        vitals.points = (vitals.points - damage).max(0);
    }
}

#[inline(always)]
pub fn dress(glyph: &mut u8, side: Side, vitals: &Vitals) {
    *glyph = match (vitals.status, side) {
        (Status::Spawning, _) => b'_',
        (Status::Dead, _) => b'|',
        (Status::Alive, Side::Hero) => b'@',
        (Status::Alive, Side::Monster) => b'k',
        (Status::Alive, Side::Bystander) => b'h',
    };
}

/// A grid of characters.
pub struct Screen(Vec<u8>);

impl Default for Screen {
    fn default() -> Self {
        Self(vec![0; Self::WIDTH * Self::HEIGHT])
    }
}

impl Screen {
    const WIDTH: usize = 320;
    const HEIGHT: usize = 240;

    /// Adds the glyph to its cell, so that the order of the entities does not matter.
    #[inline(always)]
    pub fn draw(&mut self, spot: &Vec2, glyph: u8) {
        let [x, y] = spot.map(|coordinate| coordinate as i32 as usize);
        if x < Self::WIDTH && y < Self::HEIGHT {
            let cell = &mut self.0[y * Self::WIDTH + x];
            *cell = cell.wrapping_add(glyph);
        }
    }

    /// Every system has left its mark on the screen.
    pub fn digest(&self) -> Digest {
        let mut digest = Digest::default();
        digest.add(self.0.iter().copied().map(u64::from));
        digest
    }
}

/// Declares the seven components, and `actor(index)`, which makes a tuple of them.
#[macro_export]
macro_rules! mixed_components {
    ($(#[$attribute:meta])?) => {
        $crate::newtypes!(
            [$(#[$attribute])?]
            Spot($crate::mixed::Vec2),
            Heading($crate::mixed::Vec2),
            Mind($crate::mixed::Thoughts),
            Role($crate::mixed::Side),
            Life($crate::mixed::Vitals),
            Arms($crate::mixed::Strength),
            Glyph(u8)
        );

        fn actor(index: usize) -> (Spot, Heading, Mind, Role, Life, Arms, Glyph) {
            let (spot, heading, mind, role, life, arms) = $crate::mixed::values(index);
            (Spot(spot), Heading(heading), Mind(mind), Role(role), Life(life), Arms(arms), Glyph(0))
        }
    };
}
