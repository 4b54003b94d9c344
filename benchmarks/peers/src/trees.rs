//! Searches for neighbours in kiddo's k-d tree and rstar's R*-tree. Both are quickest rebuilt in bulk.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bench_harness::workload::neighbours::{Listed, Point, Rebuilt, few_move, neighbours, tally};
use bench_harness::{Contender, Work};
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rstar::primitives::GeomWithData;
use rstar::{AABB, PointDistance, RTree};

pub fn contenders() -> Vec<Contender> {
    let mut all = vec![Contender::new(Work::FewMove, "kiddo", few_move::<Listed<Kiddo>>)];
    all.extend(neighbours::<Listed<Kiddo>>("kiddo"));
    all.extend(neighbours::<Listed<KiddoJoin>>("kiddo/join"));
    all.extend(neighbours::<Listed<Rstar>>("rstar"));
    all
}

/// Each of these holds the radius.
struct Kiddo(f32);
struct KiddoJoin(f32);
struct Rstar(f32);

impl Rebuilt for Kiddo {
    fn new(_: f32, radius: f32) -> Self {
        Self(radius)
    }

    fn search(&mut self, points: &[Point], centres: &[Point], tallies: &mut [u32]) {
        let tree = ImmutableKdTree::<f32, 2>::new_from_slice(points).unwrap();
        let mut scratch = tree.create_scratch::<SquaredEuclidean<f32>>();
        let found = &mut vec![0; points.len()][..];
        for (centre, result) in centres.iter().zip(tallies) {
            let mut count = 0;
            let search = tree.query(centre).within::<SquaredEuclidean<f32>>(self.0 * self.0);
            search.unsorted().with_scratch(&mut scratch).visit(|near| {
                found[count] = near.item;
                count += 1;
            });
            *result = tally(&found[..count]);
        }
    }
}

/// Joins the tree with its twin, since kiddo joins no tree with itself. This makes no lists.
impl Rebuilt for KiddoJoin {
    fn new(_: f32, radius: f32) -> Self {
        Self(radius)
    }

    fn search(&mut self, points: &[Point], _: &[Point], tallies: &mut [u32]) {
        let tree = ImmutableKdTree::<f32, 2>::new_from_slice(points).unwrap();
        // The callback must be `Sync`. It runs on one thread, so plain loads and stores do.
        let sums: Vec<_> = points.iter().map(|_| AtomicU32::new(0)).collect();
        let copy = ImmutableKdTree::<f32, 2>::new_from_slice(points).unwrap();
        let pairs = tree.query_tree(&copy).within::<SquaredEuclidean<f32>>(self.0 * self.0);
        pairs.without_distances().for_each(|pair| {
            let sum = &sums[pair.left_item as usize];
            sum.store(sum.load(Relaxed).wrapping_add(pair.right_item + 1), Relaxed);
        });
        tallies.iter_mut().zip(sums).for_each(|(tally, sum)| *tally = sum.into_inner());
    }
}

impl Rebuilt for Rstar {
    fn new(_: f32, radius: f32) -> Self {
        Self(radius)
    }

    fn search(&mut self, points: &[Point], centres: &[Point], tallies: &mut [u32]) {
        let numbered =
            points.iter().zip(0..).map(|(point, number)| GeomWithData::new(*point, number));
        let tree = RTree::bulk_load(numbered.collect());
        let found = &mut vec![0; points.len()][..];
        // Only the search by box has the quicker, internal iteration. The margin covers rounding.
        let reach = self.0 * 1.001;
        for (centre, result) in centres.iter().zip(tallies) {
            let mut count = 0;
            let around =
                AABB::from_corners(centre.map(|at| at - reach), centre.map(|at| at + reach));
            _ = tree.locate_in_envelope_int(around, |point| {
                if point.distance_2(centre) <= self.0 * self.0 {
                    found[count] = point.data;
                    count += 1;
                }
                ControlFlow::<()>::Continue(())
            });
            *result = tally(&found[..count]);
        }
    }
}
