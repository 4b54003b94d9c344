//! Points in a plane that move, and then look for those around them.

use std::hint::black_box;

use crate::{Contender, Digest, Trial, Work};

pub type Point = [f32; 2];

/// The average point has this many others within the radius.
const NEIGHBOURS: f32 = 10.0;
const CLUSTER_SIZE: usize = 1000;
const SEARCHES: usize = 1000;

/// Points that are known by their numbers, and some index of them.
pub trait Neighbourhood: 'static {
    /// The points stay close to a square from 0 to `side`, and every search has this radius.
    fn new(points: &[Point], side: f32, radius: f32) -> Self;

    /// Adds `velocity * dt` to each point.
    fn move_all(&mut self, velocities: &[Point], dt: f32);

    /// Adds a step to some points.
    fn move_some(&mut self, steps: &[(u32, Point)]);

    /// Brings the index up to date. Then lists, for each centre in turn, the numbers of the points
    /// within the radius in any order, and stores the [`tally`] of that list.
    fn search(&mut self, centres: Centres<'_>, tallies: &mut [u32]);
}

#[derive(Clone, Copy)]
pub enum Centres<'a> {
    EachPoint,
    These(&'a [Point]),
}

/// Sums up a list of neighbours, which must really have been made.
#[inline]
pub fn tally(found: &[u32]) -> u32 {
    black_box(found).iter().fold(found.len() as u32, |sum, number| sum.wrapping_add(*number))
}

#[inline]
pub fn advance(point: &mut Point, velocity: Point, dt: f32) {
    *point = [point[0] + velocity[0] * dt, point[1] + velocity[1] * dt];
}

pub fn neighbours<N: Neighbourhood>(name: &'static str) -> [Contender; 2] {
    [
        Contender::new(Work::NeighboursEven, name, |n| all_move::<N>(even(n))),
        Contender::new(Work::NeighboursClustered, name, |n| all_move::<N>(clustered(n))),
    ]
}

/// The points, and the side of their square. The radius of a search is 1.
type Layout = (Vec<Point>, f32);

fn draw(rng: &mut fastrand::Rng, low: f32, high: f32) -> Point {
    [(); 2].map(|()| low + (high - low) * rng.f32())
}

fn even(n: usize) -> Layout {
    let side = (n as f32 * std::f32::consts::PI / NEIGHBOURS).sqrt();
    let rng = &mut fastrand::Rng::with_seed(1);
    ((0..n).map(|_| draw(rng, 0.0, side)).collect(), side)
}

/// Bell-shaped clusters, in a square that is nine tenths empty.
fn clustered(n: usize) -> Layout {
    let side = 5.0 * even(n).1;
    let spread = (CLUSTER_SIZE as f32 / (4.0 * NEIGHBOURS)).sqrt();
    let rng = &mut fastrand::Rng::with_seed(1);
    let middles: Vec<_> = (0..n.div_ceil(CLUSTER_SIZE)).map(|_| draw(rng, 0.0, side)).collect();
    let points = (0..n).map(|number| {
        let distance = spread * (-2.0 * (1.0 - rng.f32()).ln()).sqrt();
        let (sine, cosine) = (std::f32::consts::TAU * rng.f32()).sin_cos();
        let mut point = middles[number % middles.len()];
        advance(&mut point, [cosine, sine], distance);
        point
    });
    (points.collect(), side)
}

fn digest_of(tallies: &[u32]) -> Digest {
    let mut digest = Digest::default();
    tallies.iter().zip(0..).for_each(|(tally, number)| digest.add([number, u64::from(*tally)]));
    digest
}

fn all_move<N: Neighbourhood>((points, side): Layout) -> Trial {
    let rng = &mut fastrand::Rng::with_seed(2);
    let velocities: Vec<_> = points.iter().map(|_| draw(rng, -1.0, 1.0)).collect();
    let mut passes = 0;
    Trial::new(
        (N::new(&points, side, black_box(1.0)), vec![0; points.len()]),
        move |(index, tallies)| {
            // The points go to and fro, so that the clusters last.
            passes += 1;
            index.move_all(&velocities, if passes % 8 < 4 { 0.25 } else { -0.25 });
            index.search(Centres::EachPoint, tallies);
        },
        |(_, tallies)| digest_of(tallies),
    )
}

/// In each pass another random 1% of the points move by up to twice the radius.
pub fn few_move<N: Neighbourhood>(n: usize) -> Trial {
    let (points, side) = even(n);
    let mut rng = fastrand::Rng::with_seed(2);
    let centres: Vec<_> = (0..SEARCHES).map(|_| draw(&mut rng, 0.0, side)).collect();
    let mut steps = Vec::new();
    Trial::new(
        (N::new(&points, side, black_box(1.0)), vec![0; SEARCHES]),
        move |(index, tallies)| {
            steps.clear();
            steps.extend((0..n / 100).map(|_| (rng.u32(..n as u32), draw(&mut rng, -2.0, 2.0))));
            index.move_some(&steps);
            index.search(Centres::These(&centres), tallies);
        },
        |(_, tallies)| digest_of(tallies),
    )
}

/// An index that is built anew from a list of points whenever any has moved.
pub trait Rebuilt: 'static {
    fn new(side: f32, radius: f32) -> Self;

    /// Indexes the points, and then does as [`Neighbourhood::search`] says.
    fn search(&mut self, points: &[Point], centres: &[Point], tallies: &mut [u32]);
}

/// Points in a `Vec`, with an index.
pub struct Listed<I>(Vec<Point>, I);

impl<I: Rebuilt> Neighbourhood for Listed<I> {
    fn new(points: &[Point], side: f32, radius: f32) -> Self {
        Self(points.to_vec(), I::new(side, radius))
    }

    fn move_all(&mut self, velocities: &[Point], dt: f32) {
        self.0
            .iter_mut()
            .zip(velocities)
            .for_each(|(point, velocity)| advance(point, *velocity, dt));
    }

    fn move_some(&mut self, steps: &[(u32, Point)]) {
        steps.iter().for_each(|(number, step)| advance(&mut self.0[*number as usize], *step, 1.0));
    }

    fn search(&mut self, centres: Centres<'_>, tallies: &mut [u32]) {
        let centres = if let Centres::These(centres) = centres { centres } else { &self.0 };
        self.1.search(&self.0, centres, tallies);
    }
}
