//! Drawing the cells that agents start in and walk to.

use std::collections::{BTreeSet, HashMap};

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

#[test]
fn every_list_of_different_cells_is_as_likely() -> Result<()> {
    let mut random = Random::new(0);
    let mut counts = HashMap::new();
    for _ in 0..15_000 {
        *counts.entry(random_cells([3, 2], 2, &mut random)?).or_insert(0) += 1;
    }
    assert_eq!(counts.len(), 6 * 5);
    assert!(counts.values().all(|count| (410..590).contains(count)), "{counts:?}");
    Ok(())
}

#[test]
fn a_grid_can_be_filled_and_no_more() -> Result<()> {
    let mut random = Random::new(0);
    let cells = BTreeSet::from_iter(random_cells([5, 4, 7], 140, &mut random)?);
    let all = (0..5).flat_map(|x| (0..4).flat_map(move |y| (0..7).map(move |z| [x, y, z])));
    assert!(cells.into_iter().eq(all));
    let error = random_cells([5, 4], 21, &mut random).unwrap_err().to_string();
    assert!(error.contains("cannot draw 21 different cells from the 20"), "{error}");
    assert!(random_cells([0, 4], 0, &mut random).is_err());
    Ok(())
}

#[test]
fn a_walk_over_cell_values_stays_inside() {
    let mut random = Random::new(0);
    let values = CellValues::new([4, 4], 0_u8);
    let reached =
        BTreeSet::from_iter((0..100).map(|_| values.random_neighbour([3, 0], &mut random)));
    assert!(reached.into_iter().eq([[2, 0], [2, 1], [3, 1]]));
}
