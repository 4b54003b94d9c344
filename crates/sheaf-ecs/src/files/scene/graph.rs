//! Ordering things that lead to each other, and finding their cycles, without recursion.

use super::error::Span;

/// For each node, the nodes that it leads to and where the file says so.
pub(super) type Edges = Vec<Vec<(usize, Span)>>;

/// The length of the longest path from each node. An edge that closes a cycle does not count, and
/// is passed to `on_cycle` with the cycle's nodes.
pub(super) fn heights(edges: &Edges, mut on_cycle: impl FnMut(&[usize], Span)) -> Vec<usize> {
    #[derive(Clone, Copy)]
    enum Visit {
        Ahead,
        /// With its position on the path.
        Open(usize),
        Done,
    }
    let (mut heights, mut followed) = (vec![0; edges.len()], vec![0; edges.len()]);
    let (mut visits, mut path) = (vec![Visit::Ahead; edges.len()], Vec::new());
    for start in 0..edges.len() {
        if let Visit::Ahead = visits[start] {
            visits[start] = Visit::Open(0);
            path.push(start);
        }
        while let Some(&node) = path.last() {
            let Some(&(next, at)) = edges[node].get(followed[node]) else {
                visits[node] = Visit::Done;
                path.pop();
                continue;
            };
            match visits[next] {
                Visit::Ahead => {
                    visits[next] = Visit::Open(path.len());
                    path.push(next);
                    continue;
                }
                Visit::Open(position) => on_cycle(&path[position..], at),
                Visit::Done => heights[node] = heights[node].max(heights[next] + 1),
            }
            followed[node] += 1;
        }
    }
    heights
}

/// A cycle as `a -> b -> a`.
pub(super) fn chain(cycle: &[usize], name: impl Fn(usize) -> String) -> String {
    const SHOWN: usize = 8;
    let mut names: Vec<_> = cycle.iter().take(SHOWN).map(|node| name(*node)).collect();
    names.extend((cycle.len() > SHOWN).then(|| "...".to_owned()));
    names.push(name(cycle[0]));
    names.join(" -> ")
}
