//! Queries that follow links: ships at their ports, and nodes below their teams.

use super::hierarchy::Shape;
use crate::{Contender, Digest, Trial, Work};

/// One run of a query.
pub type Pass<W> = Box<dyn FnMut(&mut W)>;

/// A world of ports and of ships, each of which is docked at one.
pub trait Harbours: 'static {
    type Id: Copy + 'static;

    fn new() -> Self;

    fn spawn_port(&mut self, supply: u32, blockaded: bool) -> Self::Id;

    fn spawn_ship(&mut self, cargo: u32, port: Self::Id) -> Self::Id;

    fn dock(&mut self, ship: Self::Id, port: Self::Id);

    /// Digests the cargoes, a record each.
    fn digest(&mut self) -> Digest;
}

/// How many ships a port has on average.
const PER_PORT: usize = 10;
const PER_CROWDED_PORT: usize = 200;

struct Fleet<W: Harbours> {
    world: W,
    ports: Vec<W::Id>,
    ships: Vec<W::Id>,
    dice: fastrand::Rng,
}

impl<W: Harbours> Fleet<W> {
    /// Every other port is blockaded, and each ship is at a random one.
    fn new(n: usize, per_port: usize) -> Self {
        let mut world = W::new();
        let mut dice = fastrand::Rng::with_seed(1);
        let numbers = 0..n.div_ceil(per_port) as u32;
        let ports: Vec<_> = numbers.map(|port| world.spawn_port(port, port % 2 == 1)).collect();
        let ship = |cargo| world.spawn_ship(cargo, ports[dice.usize(..ports.len())]);
        let ships = (0..n as u32).map(ship).collect();
        Self { world, ports, ships, dice }
    }

    /// Moves one ship in a hundred to another port.
    fn sail(&mut self) {
        for _ in 0..self.ships.len() / 100 {
            let ship = self.ships[self.dice.usize(..self.ships.len())];
            self.world.dock(ship, self.ports[self.dice.usize(..self.ports.len())]);
        }
    }
}

/// Adds to each ship's cargo the supply of its port, unless that is blockaded.
pub trait Loading: 'static {
    type World: Harbours;

    fn prepare(world: &mut Self::World) -> Pass<Self::World>;
}

/// The contenders for a world at rest, one with few ports, and one whose links change.
pub fn joins<L: Loading>(name: &'static str) -> [Contender; 3] {
    [
        Contender::new(Work::Join, name, |n| loading::<L>(n, PER_PORT, |_| {})),
        Contender::new(Work::JoinCrowded, name, |n| loading::<L>(n, PER_CROWDED_PORT, |_| {})),
        Contender::new(Work::JoinChanging, name, |n| loading::<L>(n, PER_PORT, Fleet::sail)),
    ]
}

fn loading<L: Loading>(n: usize, per_port: usize, change: fn(&mut Fleet<L::World>)) -> Trial {
    let mut fleet = Fleet::new(n, per_port);
    let mut load = L::prepare(&mut fleet.world);
    let pass = move |fleet: &mut Fleet<L::World>| {
        change(fleet);
        load(&mut fleet.world);
    };
    Trial::new(fleet, pass, |fleet| fleet.world.digest())
}

/// The pass adds up the cargoes of the ships whose port is not blockaded, by a query from text.
pub fn text_join<W: Harbours, P: FnMut(&mut W) -> u64 + 'static>(
    n: usize,
    prepare: impl FnOnce(&mut W) -> P,
) -> Trial {
    let mut world = Fleet::<W>::new(n, PER_PORT).world;
    let mut weigh = prepare(&mut world);
    let pass = move |(world, total): &mut (W, u64)| *total += weigh(world);
    Trial::new((world, 0), pass, |(_, total)| Digest::default().and(*total))
}

/// A forest of nodes with a score each. Only the roots have a bonus.
pub trait Teams: 'static {
    type Id: Copy + 'static;

    fn new() -> Self;

    fn spawn_root(&mut self, bonus: u32) -> Self::Id;

    fn spawn_node(&mut self, score: u32, parent: Self::Id) -> Self::Id;

    /// Digests the scores, a record each.
    fn digest(&mut self) -> Digest;
}

/// Adds to each node's score the bonus of its nearest ancestor that has one.
pub trait Scoring: 'static {
    type World: Teams;

    fn prepare(world: &mut Self::World) -> Pass<Self::World>;
}

pub fn ancestor_joins<S: Scoring>(name: &'static str) -> [Contender; 2] {
    [
        Contender::new(Work::AncestorWide, name, |n| scoring::<S>(n, Shape::Wide)),
        Contender::new(Work::AncestorDeep, name, |n| scoring::<S>(n, Shape::Deep)),
    ]
}

fn scoring<S: Scoring>(n: usize, shape: Shape) -> Trial {
    let mut world = S::World::new();
    for first in (0..n).step_by(shape.tree_size()) {
        let mut parent = world.spawn_root(first as u32);
        for index in first + 1..n.min(first + shape.tree_size()) {
            let child = world.spawn_node(index as u32, parent);
            if let Shape::Deep = shape {
                parent = child;
            }
        }
    }
    let score = S::prepare(&mut world);
    Trial::new(world, score, Teams::digest)
}
