//! The limit on the columns of one entity's run-time components.
//!
//! A table numbers its lanes in 16 bits. Rust types cannot come near that, but definitions that a
//! file supplies can, so each operation that brings them together is checked.

use hashbrown::HashMap;

use super::ComponentType;
use crate::base::error::{Error, Result};

/// What is left of a save's 30,000 is for the Rust components. A prefab, its overrides and the
/// requirements of a schema file are checked apart, and together still fit in a table.
pub(crate) const MAX_COLUMNS: usize = 20_000;

/// How many lanes a column has: one for each part, and two for the ticks if it is tracked.
#[inline]
pub(super) fn lane_count(parts: usize, tracked: bool) -> usize {
    parts + if tracked { 2 } else { 0 }
}

impl ComponentType {
    /// How much it counts towards [`MAX_COLUMNS`].
    #[inline]
    pub(crate) fn columns(&self) -> usize {
        match self {
            Self::Rust(_) => 0,
            Self::Defined(defined) => defined.columns,
        }
    }
}

/// Fails if one entity cannot have all of `kinds`, which may repeat.
pub(crate) fn check_columns<'a>(
    kinds: impl Iterator<Item = &'a ComponentType> + Clone,
) -> Result<()> {
    let fits = kinds.clone().map(ComponentType::columns).sum::<usize>() <= MAX_COLUMNS;
    if fits { Ok(()) } else { check_distinct(&mut { kinds }, 0) }
}

/// As [`check_columns`], for an entity that has `held` columns now. One that a save has brought
/// with more than the limit may keep them.
#[cold]
pub(crate) fn check_distinct(
    kinds: &mut dyn Iterator<Item = &ComponentType>,
    held: usize,
) -> Result<()> {
    let defined = kinds.filter_map(|kind| match kind {
        ComponentType::Defined(defined) => Some((defined.serial, defined.columns)),
        ComponentType::Rust(_) => None,
    });
    match defined.collect::<HashMap<_, _>>().values().sum() {
        columns if columns <= held.max(MAX_COLUMNS) => Ok(()),
        columns => Err(Error::TooManyColumns { columns, limit: MAX_COLUMNS }),
    }
}
