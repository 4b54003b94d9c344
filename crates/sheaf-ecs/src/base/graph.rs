//! Walking a directed graph depth first, without recursion, to order it and to find its cycles.

/// What a walk comes upon.
pub(crate) enum Finding<'p, L> {
    /// Every edge from this node was followed.
    Finished(usize),
    /// An edge with this label leads from the last of these nodes back to the first. Each of the
    /// others leads to the next.
    Cycle(&'p [usize], L),
}

/// Walks from each of `starts` in turn, until `found` fails. O(nodes + edges).
///
/// The nodes are numbered below `count`. `edges` gives the nodes that one leads to, each with a label.
pub(crate) fn depth_first<L, I: Iterator<Item = (usize, L)>, E>(
    count: usize,
    starts: impl Iterator<Item = usize>,
    edges: impl Fn(usize) -> I,
    mut found: impl FnMut(Finding<'_, L>) -> Result<(), E>,
) -> Result<(), E> {
    // Each node that was reached has its position on the path, where it stays until it is finished.
    let mut positions = vec![None; count];
    let mut path = Vec::new();
    let mut unfollowed = Vec::new();
    for start in starts {
        let mut next = positions[start].is_none().then_some(start);
        loop {
            if let Some(node) = next.take() {
                positions[node] = Some(path.len());
                path.push(node);
                unfollowed.push(edges(node));
            }
            let Some(rest) = unfollowed.last_mut() else { break };
            match rest.next().map(|(node, label)| (node, positions[node], label)) {
                Some((node, None, _)) => next = Some(node),
                Some((node, Some(position), label)) if path.get(position) == Some(&node) => {
                    found(Finding::Cycle(&path[position..], label))?;
                }
                Some(_) => {}
                None => {
                    unfollowed.pop();
                    found(Finding::Finished(path.pop().expect("each list of edges has a node")))?;
                }
            }
        }
    }
    Ok(())
}
