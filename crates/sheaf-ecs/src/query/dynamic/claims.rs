//! Checking that a run-time query can lend the columns that are asked of it.

use std::ops::Range;

use smallvec::SmallVec;

use super::Select;
use super::matches::Lender;
use crate::base::error::{Error, Result};
use crate::storage::component::ComponentId;

/// A part of the values of one component, to be borrowed.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Claim {
    pub(super) component: ComponentId,
    /// Where the part lies in a whole value. It is not empty.
    pub(super) bytes: Range<usize>,
    pub(super) writes: bool,
    pub(super) writable: bool,
    pub(super) optional: bool,
}

impl Claim {
    fn clashes(&self, other: &Self) -> bool {
        let overlap = self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end;
        self.component == other.component && overlap && (self.writes || other.writes)
    }
}

/// The claims that a query has granted in some rows. No two of them clash.
#[derive(Default)]
pub(super) struct Grants(SmallVec<[Claim; 8]>);

impl Grants {
    /// Grants all of the claims of `selection` and returns them, or else grants none.
    pub(super) fn add<const MUT: bool>(
        &mut self,
        selection: &impl Select<MUT>,
        lender: &Lender<'_>,
    ) -> Result<&[Claim]> {
        let first = self.0.len();
        selection.each_claim(&mut |claim| self.0.push(claim));
        let checked = (first..self.0.len()).try_for_each(|at| self.check(at, lender));
        checked.inspect_err(|_| self.0.truncate(first))?;
        Ok(&self.0[first..])
    }

    fn check(&self, position: usize, lender: &Lender<'_>) -> Result<()> {
        let Lender { storage, terms, permit, .. } = lender;
        let claim = &self.0[position];
        let info = storage.components.resolve(claim.component)?;
        let is_listed = terms.all.contains(&claim.component)
            || claim.optional && terms.lent().any(|listed| listed == claim.component);
        if !is_listed {
            Err(Error::NotQueried { component: info.type_name() })
        } else if claim.writes && !claim.writable {
            Err(Error::ReadOnlyColumn { component: info.type_name() })
        } else if self.0[..position].iter().any(|earlier| claim.clashes(earlier)) {
            Err(Error::Aliased { component: info.type_name(), as_column: true })
        } else {
            permit.map_or(Ok(()), |permit| permit.check_component(info, claim.writes))
        }
    }
}
