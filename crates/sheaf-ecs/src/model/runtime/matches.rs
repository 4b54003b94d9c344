//! The rows that a run-time query matches, and the loops over them.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::DynamicQuery;
use super::query::Terms;
use super::runs::{self, Run};
use super::select::{Claim, Select, Site};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::memory::Now;
use crate::query::VectorWidth;
use crate::storage::Storage;
use crate::world::World;

/// The entities that a [`DynamicQuery`] matches. `MUT` is whether their columns can be written.
#[must_use]
pub struct Matches<'w, const MUT: bool = false> {
    lender: Lender<'w>,
    runs: Vec<Run<'w>>,
}

/// A run of matching rows, whose columns are borrowed one by one. It can go to another thread.
pub struct Chunk<'w, const MUT: bool = false> {
    lender: Lender<'w>,
    run: Run<'w>,
    lent: Claims,
}

type Claims = SmallVec<[Claim; 8]>;

#[derive(Clone)]
struct Lender<'w> {
    storage: &'w Storage,
    terms: Arc<Terms>,
    now: Now,
}

impl World {
    /// The entities that `query` matches, for reading.
    ///
    /// Fails if it has an id of another world, or tests changes that are not tracked.
    pub fn select(&self, query: &DynamicQuery) -> Result<Matches<'_>> {
        self.matches(query, Now::default())
    }

    /// As [`select`](Self::select), for writing too.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// use sheaf_ecs::runtime::DynamicQuery;
    /// # let mut world = World::new();
    /// let heat = world.define_component(Schema::record("Heat").field::<f32>("kelvin"))?;
    /// let kelvin = world.column::<f32>(heat, "kelvin")?;
    /// let hot = DynamicQuery::new().all([heat]);
    /// world.select_mut(&hot)?.for_each_chunk(kelvin.write(), |kelvins| {
    ///     kelvins.iter_mut().for_each(|kelvin| *kelvin *= 0.99);
    /// })?;
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn select_mut(&mut self, query: &DynamicQuery) -> Result<Matches<'_, true>> {
        self.recover();
        let now = self.storage.clock.now();
        self.matches(query, now)
    }

    fn matches<const MUT: bool>(&self, query: &DynamicQuery, now: Now) -> Result<Matches<'_, MUT>> {
        let runs =
            runs::find(&self.storage, &query.terms, query.since, &query.tables(&self.storage)?);
        Ok(Matches {
            lender: Lender { storage: &self.storage, terms: query.terms.clone(), now },
            runs,
        })
    }
}

impl<'w, const MUT: bool> Matches<'w, MUT> {
    /// How many entities match.
    pub fn len(&self) -> usize {
        self.runs.iter().map(|run| run.rows.len()).sum()
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// The entities, in query order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.runs.iter().flat_map(Run::entities).copied()
    }

    /// Calls `visit` with the selected slices of each run of rows. Runs have no promised length.
    /// It is compiled for each [vector width](VectorWidth), and one is picked at run time.
    ///
    /// Fails, visiting nothing, if the query does not promise a selected component, or if a column
    /// is selected twice and once for writing.
    #[inline(always)]
    pub fn for_each_chunk<S: Select<MUT>>(
        &mut self,
        selection: S,
        mut visit: impl FnMut(S::Slices<'_>),
    ) -> Result<()> {
        self.lender.admit(&selection, &mut Claims::new())?;
        // SAFETY: the claims were admitted, and the matches are borrowed mutably.
        unsafe { dispatch::<S, MUT>(&self.lender, &self.runs, &selection, &mut visit) };
        Ok(())
    }

    /// As [`for_each_chunk`](Self::for_each_chunk), on the threads of the current rayon pool, in
    /// no particular order. Without the `parallel` feature it runs on the calling thread.
    pub fn par_for_each_chunk<S: Select<MUT> + Sync>(
        &mut self,
        selection: S,
        visit: impl Fn(S::Slices<'_>) + Sync,
    ) -> Result<()> {
        self.lender.admit(&selection, &mut Claims::new())?;
        // SAFETY: as in `for_each_chunk`, and no two pieces share a row.
        self.in_pieces(&|runs| unsafe {
            dispatch::<S, MUT>(&self.lender, runs, &selection, &mut &visit)
        });
        Ok(())
    }

    /// The runs of rows, in query order. Their slices last as long as the borrow of the world.
    pub fn into_chunks(self) -> impl ExactSizeIterator<Item = Chunk<'w, MUT>> + Send {
        let Self { lender, runs } = self;
        runs.into_iter().map(move |run| Chunk { lender: lender.clone(), run, lent: Claims::new() })
    }

    /// Calls `work` on any threads with lists of runs that hold each row once.
    fn in_pieces(&self, work: &(dyn Fn(&[Run<'w>]) + Sync)) {
        /// Fewer rows than this are not worth waking a thread for.
        #[cfg(feature = "parallel")]
        const LEAST: usize = 2048;
        #[cfg(feature = "parallel")]
        if self.len() > LEAST && rayon::current_num_threads() > 1 {
            use rayon::prelude::*;
            let pieces = rayon::current_num_threads() * 8;
            let size = self.len().div_ceil(pieces).next_multiple_of(LEAST);
            let cut = self.runs.iter().flat_map(|Run { table, rows }| {
                let part = move |start| Run { table, rows: start..rows.end.min(start + size) };
                rows.clone().step_by(size).map(part)
            });
            let cut: Vec<_> = cut.collect();
            return cut.par_chunks((cut.len() / pieces).max(1)).for_each(work);
        }
        work(&self.runs);
    }
}

impl<'w, const MUT: bool> Chunk<'w, MUT> {
    /// The entity in each row. There is at least one.
    pub fn entities(&self) -> &'w [Entity] {
        self.run.entities()
    }

    /// Borrows the selected slices, which threads can share or split.
    ///
    /// Fails as [`Matches::for_each_chunk`] does. Columns that this chunk lent earlier count too.
    pub fn get<S: Select<MUT>>(&mut self, selection: S) -> Result<S::Slices<'w>> {
        let before = self.lent.len();
        self.lender
            .admit(&selection, &mut self.lent)
            .inspect_err(|_| self.lent.truncate(before))?;
        // SAFETY: the rows are this chunk's alone, and the claims clash with none that it granted.
        Ok(unsafe { selection.fetch(self.lender.site(&self.run)) })
    }
}

impl<'w> Lender<'w> {
    #[inline(always)]
    fn site<'r>(&self, run: &'r Run<'w>) -> Site<'r, 'w> {
        Site { storage: self.storage, run, now: self.now }
    }

    /// Adds the claims of `selection` to those that are `lent`, if the query can grant them all.
    fn admit<const MUT: bool>(
        &self,
        selection: &impl Select<MUT>,
        lent: &mut Claims,
    ) -> Result<()> {
        let first = lent.len();
        selection.each_claim(&mut |claim| lent.push(claim));
        (first..lent.len()).try_for_each(|position| self.check(&lent[position], &lent[..position]))
    }

    fn check(&self, claim: &Claim, earlier: &[Claim]) -> Result<()> {
        let info = self.storage.components.resolve(claim.component)?;
        let is_listed = self.terms.all.contains(&claim.component)
            || claim.optional && self.terms.lent().any(|listed| listed == claim.component);
        if !is_listed {
            Err(Error::NotQueried { component: info.type_name() })
        } else if claim.writes && !claim.writable {
            Err(Error::ReadOnlyColumn { component: info.type_name() })
        } else if earlier.iter().any(|other| claim.clashes(other)) {
            Err(Error::Aliased { component: info.type_name(), as_column: true })
        } else {
            Ok(())
        }
    }
}

/// # Safety
/// The lender admitted `selection`, and nothing else borrows against it in the rows of `runs`.
#[inline(always)]
unsafe fn dispatch<'w, S: Select<MUT>, const MUT: bool>(
    lender: &Lender<'w>,
    runs: &[Run<'w>],
    selection: &S,
    visit: &mut impl FnMut(S::Slices<'_>),
) {
    // SAFETY: the caller's promise, and a width is chosen only if the CPU has it.
    unsafe {
        match VectorWidth::current() {
            #[cfg(target_arch = "x86_64")]
            VectorWidth::Avx2 => avx2::<S, MUT>(lender, runs, selection, visit),
            _ => baseline::<S, MUT>(lender, runs, selection, visit),
        }
    }
}

macro_rules! kernel {
    ($(#[$attribute:meta])* $name:ident) => {
        /// # Safety
        /// As for [`dispatch`].
        $(#[$attribute])*
        #[inline(never)]
        unsafe fn $name<'w, S: Select<MUT>, const MUT: bool>(
            lender: &Lender<'w>,
            runs: &[Run<'w>],
            selection: &S,
            visit: &mut impl FnMut(S::Slices<'_>),
        ) {
            for run in runs {
                // SAFETY: the caller's promise; the slices last only for the call.
                visit(unsafe { selection.fetch(lender.site(run)) });
            }
        }
    };
}

kernel!(baseline);
kernel!(
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    avx2
);

impl<const MUT: bool> fmt::Debug for Matches<'_, MUT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matches").field("len", &self.len()).finish_non_exhaustive()
    }
}

impl<const MUT: bool> fmt::Debug for Chunk<'_, MUT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunk").field("rows", &self.run.rows.len()).finish_non_exhaustive()
    }
}
