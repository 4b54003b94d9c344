//! Running a pattern over a query's rows, from whichever end of its links has fewer entities.

use super::plan::{Candidates, Search, Step};
use super::{Filler, Slot, Solver, THIS};
use crate::base::entity::{Entity, Location};
use crate::base::error::Result;
use crate::query::spans::RowSpan;
use crate::storage::relation::{Route, Side};

impl<'a> Solver<'a> {
    /// Entities that include every match, if the pattern shows that `limit` of them are enough.
    pub(in crate::query::dynamic) fn shortlist(&self, limit: usize) -> Option<Vec<Entity>> {
        self.few_passing(&self.pattern.root, THIS, limit)
    }

    /// At most `limit` entities that include all with which in `slot` the step can hold.
    fn few_passing(&self, step: &Step, slot: Slot, limit: usize) -> Option<Vec<Entity>> {
        let constant = |slot: Slot| {
            let filler = self.pattern.fillers.get(slot)?;
            matches!(filler, Filler::Id(_) | Filler::Key(_)).then(|| vec![self.entity(slot)])
        };
        // The entities from which `routes` lead to one of `ends`, or to anything if those are many.
        let leading_to = |ends: Option<Vec<Entity>>, routes: Vec<Route>, transitive| {
            routes.into_iter().try_fold(Vec::new(), |mut found, route| {
                let room = limit - found.len();
                found.extend(route.few_starts(ends.as_deref(), transitive, room)?);
                Some(found)
            })
        };
        match step {
            _ if !self.spend(1) => None,
            Step::Has(own, component) | Step::Ticked(own, component, _) if *own == slot => {
                let lists = self.holders(Some(*component));
                (lists.iter().map(|ids| ids.len()).sum::<usize>() <= limit).then(|| lists.concat())
            }
            Step::Same(own, other) | Step::Same(other, own) if *own == slot => {
                constant(*other).filter(|_| limit > 0)
            }
            Step::Linked(number, link) => {
                let end = link.ends.iter().position(|end| *end == slot)?;
                let routes = self.routes(*number, link, Side::Source).iter();
                let routes = routes.map(|route| if end == 0 { *route } else { route.reversed() });
                leading_to(constant(link.ends[1 - end]), routes.collect(), false)
            }
            Step::Search(search) => match &search.among {
                Candidates::Linked(link, from) if link.ends[*from as usize] == slot => {
                    let ends = self.few_passing(&search.then, search.slot, limit);
                    let routes = self.routes(search.number, link, *from);
                    leading_to(ends, routes.to_vec(), link.transitive)
                }
                _ => None,
            },
            Step::All(steps) => steps.iter().fold(None, |fewest, step| {
                self.few_passing(step, slot, fewest.as_ref().map_or(limit, Vec::len)).or(fewest)
            }),
            Step::Any(steps) => steps.iter().try_fold(Vec::new(), |mut found, step| {
                found.extend(self.few_passing(step, slot, limit - found.len())?);
                Some(found)
            }),
            _ => None,
        }
    }

    /// The parts of `spans` in which the pattern holds.
    pub(in crate::query::dynamic) fn narrow<'w>(
        &self,
        spans: Vec<RowSpan<'w>>,
    ) -> Result<Vec<RowSpan<'w>>> {
        let mut kept = Vec::new();
        let mut windows = Vec::new();
        let mut edges = Vec::new();
        for span in spans {
            let table = span.table;
            windows.clear();
            windows.extend(span.entities().chunks(64).map(|rows| u64::MAX >> (64 - rows.len())));
            self.retain(&self.pattern.root, &span, &mut windows);
            self.check_work()?;
            // A run starts or ends wherever a bit differs from the one before.
            edges.clear();
            let mut before = 0;
            for (window, first) in windows.iter().chain(&[0]).zip((span.rows.start..).step_by(64)) {
                let mut changes = window ^ (window << 1 | before);
                before = window >> 63;
                edges.extend((0..changes.count_ones()).map(|_| {
                    let row = first + changes.trailing_zeros() as usize;
                    changes &= changes - 1;
                    row
                }));
            }
            let runs = edges.as_chunks().0.iter();
            kept.extend(runs.map(|&[start, end]| RowSpan { table, rows: start..end }));
        }
        Ok(kept)
    }

    /// Clears the bits of the rows in which `step` fails. Each of `windows` has those of 64 rows.
    fn retain(&self, step: &Step, span: &RowSpan, windows: &mut [u64]) {
        match step {
            Step::All(steps) => {
                for step in steps {
                    if !self.spend(1) || windows.iter().all(|window| *window == 0) {
                        return;
                    }
                    self.retain(step, span, windows);
                }
            }
            Step::Not(inner) => {
                let mut passed = windows.to_vec();
                self.retain(inner, span, &mut passed);
                windows.iter_mut().zip(passed).for_each(|(window, passed)| *window &= !passed);
            }
            Step::Search(search) if self.retain_by_target(search, span, windows).is_some() => {}
            _ => {
                for (window, entities) in windows.iter_mut().zip(span.entities().chunks(64)) {
                    let mut rest = *window;
                    while rest != 0 && self.spend(0) {
                        let bit = rest.trailing_zeros();
                        rest &= rest - 1;
                        self.slots[THIS].set(entities[bit as usize]);
                        *window ^= u64::from(!self.holds(step)) << bit;
                    }
                }
            }
        }
    }

    /// Does as [`retain`](Self::retain) if the search depends on each row's only target alone, and the
    /// span is long enough to have a column of those.
    fn retain_by_target(&self, search: &Search, span: &RowSpan, windows: &mut [u64]) -> Option<()> {
        let Candidates::Linked(link, Side::Source) = &search.among else { return None };
        let &[route] = self.routes(search.number, link, Side::Source) else { return None };
        if link.ends[0] != THIS || search.context != 0 || !route.is_exclusive() {
            return None;
        }
        let column = self.storage.target_column(route, span.table, span.rows.len())?;
        self.refresh(search);
        let mut passes = |Location { table, row }| {
            let target = self.storage.tables[table.index()].entities()[row as usize];
            self.passes(search, target)
                || link.transitive && self.passes_above(search, route, target)
        };
        let by_table = !link.transitive && self.is_decided_by_table(&search.then);
        let tables = if by_table { column.tables_where(&mut passes) } else { None };
        self.spend(windows.len());
        for (window, first) in windows.iter_mut().zip((span.rows.start..).step_by(64)) {
            *window &= match tables {
                Some(tables) => column.leading_to(tables, first),
                None => column.retain(first, *window, &mut passes),
            };
        }
        Some(())
    }

    fn is_decided_by_table(&self, step: &Step) -> bool {
        match step {
            Step::Has(_, component) => !self.storage.components.info(component.index()).is_sparse(),
            Step::All(steps) | Step::Any(steps) => {
                steps.iter().all(|step| self.is_decided_by_table(step))
            }
            Step::Not(inner) => self.is_decided_by_table(inner),
            _ => false,
        }
    }
}
