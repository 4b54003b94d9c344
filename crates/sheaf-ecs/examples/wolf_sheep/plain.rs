//! The same model on plain `Vec`s, to test and to time the other against.
//!
//! A dead animal's slot is used again, the latest first, as an entity's index is. The two versions
//! therefore shuffle alike, and must agree exactly.

use sheaf_ecs::Random;
use sheaf_ecs::rand::{Rng, RngExt};

use super::experiment::Outcome;
use super::model::Land;

const NOBODY: u32 = u32::MAX;
const MOVES: [[i32; 2]; 8] = [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Sheep,
    Wolf,
    Dead,
}

#[derive(Clone, Copy)]
struct Beast {
    cell: [i32; 2],
    energy: f64,
    fertility: f64,
    meal: f64,
}

pub struct Plain {
    land: Land,
    random: Random,
    grass: Vec<u8>,
    /// These four have an entry for each slot.
    beasts: Vec<Beast>,
    kinds: Vec<Kind>,
    deaths: Vec<u32>,
    next_in_cell: Vec<u32>,
    /// The start of each cell's list of sheep.
    first_in_cell: Vec<u32>,
    free: Vec<u32>,
    /// The slots that become free once all of a kind have had their turn.
    dying: Vec<u32>,
    order: Vec<u32>,
}

fn below(random: &mut Random, bound: usize) -> usize {
    ((u128::from(random.next_u64()) * bound as u128) >> 64) as usize
}

impl Plain {
    pub fn new(land: Land, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let mut beasts = Vec::new();
        let mut kinds = Vec::new();
        for (kind, species) in [(Kind::Sheep, land.sheep), (Kind::Wolf, land.wolves)] {
            kinds.resize(kinds.len() + species.count, kind);
            beasts.resize_with(kinds.len(), || Beast {
                cell: [random.random_range(0..land.side), random.random_range(0..land.side)],
                energy: random.random_range(1..=2 * species.meal).into(),
                fertility: species.fertility,
                meal: species.meal.into(),
            });
        }
        let wait = |_| if random.random() { 0 } else { random.random_range(1..=land.regrowth) };
        let grass: Vec<_> = (0..land.side * land.side).map(wait).collect();
        Self {
            land,
            random,
            first_in_cell: vec![NOBODY; grass.len()],
            grass,
            deaths: vec![0; beasts.len()],
            next_in_cell: vec![NOBODY; beasts.len()],
            beasts,
            kinds,
            free: Vec::new(),
            dying: Vec::new(),
            order: Vec::new(),
        }
    }

    pub fn step(&mut self) {
        self.first_in_cell.fill(NOBODY);
        self.take_turns::<true>();
        self.take_turns::<false>();
        self.grass.iter_mut().for_each(|wait| *wait = wait.saturating_sub(1));
    }

    fn take_turns<const SHEEP: bool>(&mut self) {
        let kind = if SHEEP { Kind::Sheep } else { Kind::Wolf };
        for turn in 0..self.shuffle(kind) {
            let slot = self.order[turn] as usize;
            let cell = self.walk(slot);
            let has_eaten = if SHEEP { self.graze(cell) } else { self.hunt(cell) };
            let beast = &mut self.beasts[slot];
            beast.energy -= 1.0;
            if has_eaten {
                beast.energy += beast.meal;
            }
            if beast.energy < if SHEEP { 1.0 } else { 0.0 } {
                self.kill(slot);
                continue;
            }
            let young = (self.random.random::<f64>() < beast.fertility).then(|| self.breed(slot));
            if SHEEP {
                self.enter(slot, cell);
                young.into_iter().for_each(|lamb| self.enter(lamb, cell));
            }
        }
        self.free.append(&mut self.dying);
    }

    /// Lists the slots of a kind at the start of `order`, and returns how many they are.
    fn shuffle(&mut self, kind: Kind) -> usize {
        self.order.resize(self.kinds.len(), 0);
        let mut count = 0;
        for (own, slot) in self.kinds.iter().zip(0..) {
            self.order[count] = slot;
            count += usize::from(*own == kind);
        }
        for last in 1..count {
            self.order.swap(last, below(&mut self.random, last + 1));
        }
        count
    }

    /// Returns the number of the new cell.
    fn walk(&mut self, slot: usize) -> usize {
        let side = self.land.side;
        let cell = &mut self.beasts[slot].cell;
        loop {
            let [right, down] = MOVES[below(&mut self.random, 8)];
            let next @ [x, y] = [cell[0] + right, cell[1] + down];
            if (0..side).contains(&x) && (0..side).contains(&y) {
                *cell = next;
                return (y * side + x) as usize;
            }
        }
    }

    fn graze(&mut self, cell: usize) -> bool {
        let is_grown = self.grass[cell] == 0;
        if is_grown {
            self.grass[cell] = self.land.regrowth;
        }
        is_grown
    }

    fn enter(&mut self, slot: usize, cell: usize) {
        self.next_in_cell[slot] = std::mem::replace(&mut self.first_in_cell[cell], slot as u32);
    }

    fn hunt(&mut self, cell: usize) -> bool {
        let listed = |slot: u32| (slot != NOBODY).then_some(slot as usize);
        let next = |slot: &usize| listed(self.next_in_cell[*slot]);
        let here = std::iter::successors(listed(self.first_in_cell[cell]), next);
        let alive = here.filter(|slot| self.kinds[*slot] == Kind::Sheep);
        alive.min_by_key(|slot| self.id(*slot)).inspect(|prey| self.kill(*prey)).is_some()
    }

    fn id(&self, slot: usize) -> (u32, usize) {
        (self.deaths[slot], slot)
    }

    fn kill(&mut self, slot: usize) {
        self.kinds[slot] = Kind::Dead;
        self.deaths[slot] += 1;
        self.dying.push(slot as u32);
    }

    /// Returns the slot of the young.
    fn breed(&mut self, parent: usize) -> usize {
        self.beasts[parent].energy /= 2.0;
        if let Some(slot) = self.free.pop().map(|slot| slot as usize) {
            self.beasts[slot] = self.beasts[parent];
            self.kinds[slot] = self.kinds[parent];
            return slot;
        }
        self.beasts.push(self.beasts[parent]);
        self.kinds.push(self.kinds[parent]);
        self.deaths.push(0);
        self.next_in_cell.push(NOBODY);
        self.beasts.len() - 1
    }

    pub fn outcome(&self) -> Outcome {
        let mut slots = Vec::from_iter(0..self.beasts.len());
        slots.sort_unstable_by_key(|slot| self.id(*slot));
        let animals = [Kind::Sheep, Kind::Wolf].map(|kind| {
            let own = slots.iter().filter(|slot| self.kinds[**slot] == kind);
            own.map(|slot| (self.beasts[*slot].cell, self.beasts[*slot].energy)).collect()
        });
        Outcome { animals, grass: self.grass.clone() }
    }
}
