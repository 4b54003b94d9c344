//! Ordering the things in a scene that lead to each other, and naming their cycles.

use super::error::Span;
use crate::base::graph::{Finding, depth_first};

/// For each node, the nodes that it leads to and where the file says so.
pub(super) type Dependencies = Vec<Vec<(usize, Span)>>;

/// The length of the longest path from each node. An edge that closes a cycle does not count, and
/// is passed to `on_cycle` with the cycle's nodes.
pub(super) fn heights(
    edges: &Dependencies,
    mut on_cycle: impl FnMut(&[usize], Span),
) -> Vec<usize> {
    // A node has no height while it is unfinished, as is one that an edge closes a cycle with.
    let mut heights = vec![None; edges.len()];
    let from = |node: usize| edges[node].iter().copied();
    let Ok(()) = depth_first(edges.len(), 0..edges.len(), from, |finding| {
        match finding {
            Finding::Cycle(cycle, at) => on_cycle(cycle, at),
            Finding::Finished(node) => {
                let below = from(node).filter_map(|(next, _)| heights[next]).max();
                heights[node] = Some(below.map_or(0, |height| height + 1));
            }
        }
        Ok::<_, std::convert::Infallible>(())
    });
    heights.into_iter().flatten().collect()
}

/// A cycle as `a -> b -> a`.
pub(super) fn chain(cycle: &[usize], name: impl Fn(usize) -> String) -> String {
    const SHOWN: usize = 8;
    let mut names: Vec<_> = cycle.iter().take(SHOWN).map(|node| name(*node)).collect();
    names.extend((cycle.len() > SHOWN).then(|| "...".to_owned()));
    names.push(name(cycle[0]));
    names.join(" -> ")
}
