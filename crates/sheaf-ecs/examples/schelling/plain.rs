//! The same model on plain `Vec`s, to test and to time the other against.

use sheaf_ecs::Random;
use sheaf_ecs::rand::Rng;

use super::model::Town;

pub struct Plain {
    town: Town,
    side: usize,
    random: Random,
    homes: Vec<[usize; 2]>,
    /// It has one more entry, for the nobody that empty cells hold.
    groups: Vec<u8>,
    happy: Vec<bool>,
    /// The number of the household in each cell.
    cells: Vec<u32>,
    unhappy: Vec<u32>,
}

/// A number below `bound`, and the bits that are left over.
fn scaled(bits: u64, bound: usize) -> (usize, u64) {
    let product = u128::from(bits) * bound as u128;
    ((product >> 64) as usize, product as u64)
}

fn shuffle<T>(items: &mut [T], random: &mut Random) {
    for last in 1..items.len() {
        items.swap(last, scaled(random.next_u64(), last + 1).0);
    }
}

impl Plain {
    pub fn new(town: Town, seed: u64) -> Self {
        let side = town.side as usize;
        let households = town.households;
        let mut random = Random::new(seed);
        let mut is_taken = vec![false; side * side];
        let mut plots = Vec::with_capacity(households);
        for last in side * side - households..side * side {
            let drawn = scaled(random.next_u64(), last + 1).0;
            let plot = if is_taken[drawn] { last } else { drawn };
            is_taken[plot] = true;
            plots.push(plot);
        }
        shuffle(&mut plots, &mut random);
        let mut cells = vec![households as u32; side * side];
        plots.iter().zip(0..).for_each(|(plot, number)| cells[*plot] = number);
        Self {
            town,
            side,
            random,
            homes: plots.iter().map(|plot| [plot % side, plot / side]).collect(),
            groups: (0..households).map(|number| number as u8 % 2).chain([2]).collect(),
            happy: vec![false; households],
            cells,
            unhappy: (0..households as u32).collect(),
        }
    }

    pub fn step(&mut self) {
        let mut order = self.unhappy.clone();
        shuffle(&mut order, &mut self.random);
        for number in order {
            if self.count_alike(number as usize) >= self.town.wanted {
                self.happy[number as usize] = true;
            } else {
                self.relocate(number as usize);
            }
        }
        self.unhappy.retain(|number| !self.happy[*number as usize]);
    }

    fn count_alike(&self, number: usize) -> usize {
        let side = self.side;
        let radius = self.town.radius as usize;
        let around = |centre: usize| centre.saturating_sub(radius)..side.min(centre + radius + 1);
        let [xs, ys] = self.homes[number].map(around);
        let group = self.groups[number];
        let mut count = 0;
        for y in ys {
            let row = &self.cells[y * side..][xs.clone()];
            count += row.iter().filter(|other| self.groups[**other as usize] == group).count();
        }
        count - 1
    }

    fn relocate(&mut self, number: usize) {
        let side = self.side;
        loop {
            let (x, rest) = scaled(self.random.next_u64(), side);
            let (y, _) = scaled(rest, side);
            if self.cells[y * side + x] as usize == self.town.households {
                let [old_x, old_y] = std::mem::replace(&mut self.homes[number], [x, y]);
                return self.cells.swap(old_y * side + old_x, y * side + x);
            }
        }
    }

    pub fn outcome(&self) -> Vec<([i32; 2], u8, bool)> {
        let home = |number: usize| self.homes[number].map(|position| position as i32);
        (0..self.homes.len()).map(|it| (home(it), self.groups[it], self.happy[it])).collect()
    }
}
