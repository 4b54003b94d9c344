//! Operations on `Random` and on the values of cells, and visits in random order.

use proptest::prelude::*;
use sheaf_ecs::prelude::*;

use super::oracle::Oracle;
use super::parts::{Kind, Plain};
use super::{Operation, Trial};

const SIZE: [i32; 2] = [3, 2];

/// Two of these fill a page, so that a small grid has several.
#[derive(Data, Clone, Copy, Default)]
struct Patch(
    u64,
    #[allow(dead_code)]
    #[data(skip)]
    [[u32; 32]; 32],
);

#[derive(Resource, Data, Clone)]
#[data(name = "ModelField")]
struct Field(CellValues<Patch>);

/// The generator of the manual.
#[derive(Clone)]
pub struct SplitMix(pub u64);

impl SplitMix {
    /// The number that it gives from `state` after `skipped` others.
    pub fn at(state: u64, skipped: u64) -> u64 {
        let mut bits = state.wrapping_add(Self::STRIDE.wrapping_mul(skipped.wrapping_add(1)));
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ (bits >> 31)
    }

    const STRIDE: u64 = 0x9E37_79B9_7F4A_7C15;

    fn draw(&mut self) -> u64 {
        let number = Self::at(self.0, 0);
        self.0 = self.0.wrapping_add(Self::STRIDE);
        number
    }

    pub fn shuffle(&mut self, mut entities: Vec<Entity>) -> Vec<Entity> {
        entities.sort_by_key(|entity| entity.index());
        for last in 1..entities.len() {
            let other = (u128::from(self.draw()) * (last as u128 + 1)) >> 64;
            entities.swap(last, other as usize);
        }
        entities
    }
}

/// What the two resources should hold.
#[derive(Clone)]
pub struct Expected {
    generator: SplitMix,
    cells: [u64; 6],
}

/// Draws a number into the cell of this number, and then shuffles. The first also sets the seed.
#[derive(Clone, Debug)]
pub struct Sow {
    seed: u64,
    cell: i32,
    /// Whether its transaction commits, if it has one.
    commits: Option<bool>,
}

pub fn strategy() -> impl Strategy<Value = Sow> {
    (any::<u64>(), 0..6, any::<Option<bool>>()).prop_map(|(seed, cell, commits)| Sow {
        seed,
        cell,
        commits,
    })
}

impl Operation for Sow {
    fn apply(&self, Trial { world, oracle, .. }: &mut Trial) {
        let holders = oracle.entities.keys().filter(|it| oracle.value(**it, Kind::Plain).is_some());
        let holders = holders.copied().collect();
        let expected = oracle.chance.get_or_insert_with(|| {
            world.insert_resource(Random::new(self.seed));
            world.insert_resource(Field(CellValues::new(SIZE, Patch::default())));
            Expected { generator: SplitMix(self.seed), cells: [0; 6] }
        });
        let cell = [self.cell % SIZE[0], self.cell / SIZE[0]];
        macro_rules! sow_in {
            ($host:expr) => {{
                let number = $host.resource_mut::<Random>().unwrap().next_u64();
                $host.resource_mut::<Field>().unwrap().0[cell].0 = number;
            }};
        }
        match self.commits {
            None => sow_in!(world),
            Some(commits) => {
                let mut transaction = world.transaction();
                sow_in!(transaction);
                if !commits {
                    return;
                }
                transaction.commit().unwrap();
            }
        }
        expected.cells[self.cell as usize] = expected.generator.draw();
        let shuffle =
            |world: &mut World, random: &mut Random| world.query::<&Plain>().shuffled_ids(random);
        assert_eq!(world.resource_scope(shuffle).unwrap(), expected.generator.shuffle(holders));
    }
}

pub fn compare(world: &World, oracle: &Oracle) {
    let expected = oracle.chance.clone();
    let cells = world.resource::<Field>().map(|it| Vec::from_iter(it.0.iter().map(|cell| cell.0)));
    assert_eq!(cells.ok(), expected.as_ref().map(|expected| expected.cells.to_vec()));
    let next = world.resource::<Random>().map(|random| random.clone().next_u64());
    assert_eq!(next.ok(), expected.map(|mut expected| expected.generator.draw()));
}
