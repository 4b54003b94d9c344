//! The same model on plain `Vec`s, to test and to time the other against.
//!
//! It adds up a bird's neighbours in another order, so the two agree only to within rounding.

use glam::DVec2;
use sheaf_ecs::Random;
use sheaf_ecs::rand::{Rng, RngExt};

use super::model::{Habits, Sky};

pub struct Plain {
    side: f64,
    random: Random,
    places: Vec<DVec2>,
    headings: Vec<DVec2>,
    habits: Vec<Habits>,
    /// The cells along each axis, of which there are at least three. A bird sees no further than the next.
    columns: usize,
    /// The birds of each cell, with copies of their places.
    cells: Vec<Vec<(DVec2, usize)>>,
    /// Where each bird is in its cell.
    slots: Vec<usize>,
}

impl Plain {
    pub fn new(sky: Sky, seed: u64) -> Self {
        let columns = (sky.side / sky.habits.sight) as usize;
        let mut plain = Self {
            side: sky.side,
            random: Random::new(seed),
            places: Vec::new(),
            headings: Vec::new(),
            habits: vec![sky.habits; sky.birds],
            columns,
            cells: vec![Vec::new(); columns * columns],
            slots: vec![0; sky.birds],
        };
        for bird in 0..sky.birds {
            let [x, y, right, down]: [f64; 4] = plain.random.random();
            plain.places.push(DVec2::new(x, y) * sky.side);
            plain.headings.push(DVec2::new(right - 0.5, down - 0.5).normalize());
            plain.enter(bird);
        }
        plain
    }

    fn column_and_row(&self, place: DVec2) -> [usize; 2] {
        let cell = (place * (self.columns as f64 / self.side)).as_uvec2().to_array();
        cell.map(|position| (position as usize).min(self.columns - 1))
    }

    fn cell(&self, place: DVec2) -> usize {
        let [column, row] = self.column_and_row(place);
        row * self.columns + column
    }

    fn enter(&mut self, bird: usize) {
        let cell = self.cell(self.places[bird]);
        self.slots[bird] = self.cells[cell].len();
        self.cells[cell].push((self.places[bird], bird));
    }

    pub fn step(&mut self) {
        let mut order = Vec::from_iter(0..self.places.len());
        for last in 1..order.len() {
            let other = (u128::from(self.random.next_u64()) * (last as u128 + 1)) >> 64;
            order.swap(last, other as usize);
        }
        for bird in order {
            self.headings[bird] = self.steer(bird);
            let next = self.places[bird] + self.headings[bird] * self.habits[bird].speed;
            let side = self.side;
            let wrap = |at: f64| if (0.0..side).contains(&at) { at } else { at.rem_euclid(side) };
            self.relocate(bird, next.map(wrap));
        }
    }

    fn steer(&self, bird: usize) -> DVec2 {
        let place = self.places[bird];
        let habits = self.habits[bird];
        // Each neighbouring column or row, and how far it is shifted by going round the edge.
        let [columns, rows] = self.column_and_row(place).map(|own| {
            let last = self.columns - 1;
            let before = if own == 0 { (last, -self.side) } else { (own - 1, 0.0) };
            [before, (own, 0.0), if own == last { (0, self.side) } else { (own + 1, 0.0) }]
        });
        let [mut towards, mut away, mut along] = [DVec2::ZERO; 3];
        let mut seen = 0_u32;
        for (row, down) in rows {
            for (column, right) in columns {
                let centre = place - DVec2::new(right, down);
                for &(other_place, other) in &self.cells[row * self.columns + column] {
                    let offset = other_place - centre;
                    let distance_squared = offset.length_squared();
                    if distance_squared <= habits.sight.powi(2) && other != bird {
                        seen += 1;
                        towards += offset;
                        along += self.headings[other];
                        if distance_squared < habits.personal_space.powi(2) {
                            away -= offset;
                        }
                    }
                }
            }
        }
        let pull = towards * habits.cohesion + away * habits.separation + along * habits.alignment;
        (self.headings[bird] + pull / f64::from(seen.max(1))).normalize()
    }

    fn relocate(&mut self, bird: usize, next: DVec2) {
        let old = std::mem::replace(&mut self.places[bird], next);
        let [from, to] = [old, next].map(|place| self.cell(place));
        let slot = self.slots[bird];
        if from == to {
            self.cells[from][slot].0 = next;
            return;
        }
        self.cells[from].swap_remove(slot);
        if let Some(&(_, moved)) = self.cells[from].get(slot) {
            self.slots[moved] = slot;
        }
        self.enter(bird);
    }

    pub fn outcome(&self) -> Vec<[DVec2; 2]> {
        self.places.iter().zip(&self.headings).map(|(place, heading)| [*place, *heading]).collect()
    }
}
