//! Listing every way in which a query's variables can be filled.

use std::fmt;

use smallvec::SmallVec;

use super::plan::{Candidates, Search, Step};
use super::{Filler, Slot, Solver, THIS};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::sort::ColdSort;

/// Keeping an entity in a result counts as this many steps, so that the limit bounds memory too.
const KEEPING_STEPS: usize = 4;

/// Each way in which a query's variables can be filled, from
/// [`World::bindings`](crate::World::bindings).
#[derive(Clone, Debug)]
pub struct Bindings {
    variables: Vec<Box<str>>,
    /// The entity of each variable, for one binding after another.
    entities: Vec<Entity>,
}

/// An entity for each variable of a query.
#[derive(Clone, Copy)]
pub struct Binding<'b> {
    variables: &'b [Box<str>],
    entities: &'b [Entity],
}

impl Bindings {
    /// Those of a query whose only variable is `$this`.
    pub(in crate::query::dynamic) fn of_this(entities: Vec<Entity>) -> Self {
        Self { variables: vec!["this".into()], entities }
    }

    /// The names of the variables, without their `$`. The first is the one that
    /// [`select`](crate::World::select) yields, and the others are in the order of the text.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = &str> {
        self.variables.iter().map(|name| &**name)
    }

    /// How many bindings there are.
    pub fn len(&self) -> usize {
        self.entities.len() / self.variables.len()
    }

    /// Whether the query matches nothing.
    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    /// The bindings, in query order of the first variable, and then by the indexes of the others.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Binding<'_>> {
        let rows = self.entities.chunks_exact(self.variables.len());
        rows.map(|entities| Binding { variables: &self.variables, entities })
    }
}

impl<'b> Binding<'b> {
    /// The entity of a variable, which is named with or without its `$`. It is `None` unless that is
    /// one of the [`variables`](Bindings::variables).
    pub fn get(&self, variable: &str) -> Option<Entity> {
        let name = variable.strip_prefix('$').unwrap_or(variable);
        Some(self.entities[self.variables.iter().position(|own| **own == *name)?])
    }

    /// The entity of each of the [`variables`](Bindings::variables).
    pub fn entities(&self) -> &'b [Entity] {
        self.entities
    }
}

impl fmt::Debug for Binding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.variables.iter().zip(self.entities)).finish()
    }
}

impl Solver<'_> {
    /// The bindings of `matches`, in each of which the pattern holds.
    pub(in crate::query::dynamic) fn bindings(
        &self,
        matches: impl Iterator<Item = Entity>,
    ) -> Result<Bindings> {
        let mut searches = Vec::new();
        self.list_reported(&self.pattern.root, &mut searches);
        let mut slots = Vec::from_iter(searches.iter().map(|search| search.slot).chain([THIS]));
        slots.cold_sort();
        let variables = slots.iter().filter_map(|slot| self.name(*slot)).map(Into::into).collect();
        let mut entities = Vec::new();
        for entity in matches {
            self.slots[THIS].set(entity);
            let first = entities.len();
            self.fill(&searches, &slots, &mut entities);
            self.check_work()?;
            if entities.len() - first == slots.len() {
                continue;
            }
            let found = entities.split_off(first);
            let mut rows = Vec::from_iter(found.chunks_exact(slots.len()));
            let key = |entity: &Entity| (entity.index(), entity.generation());
            rows.cold_sort_by(|a, b| a.iter().map(key).cmp(b.iter().map(key)));
            entities.extend(rows.into_iter().flatten());
        }
        Ok(Bindings { variables, entities })
    }

    fn name(&self, slot: Slot) -> Option<&str> {
        match self.pattern.fillers.get(slot)? {
            Filler::Variable(name) => Some(name),
            _ => None,
        }
    }

    /// Lists the searches for the variables that the whole query shares, each after those that it
    /// depends on.
    fn list_reported<'s>(&self, step: &'s Step, searches: &mut Vec<&'s Search>) {
        match step {
            Step::All(steps) => steps.iter().for_each(|step| self.list_reported(step, searches)),
            Step::Search(search) if self.name(search.slot).is_some() => {
                searches.push(search);
                self.list_reported(&search.then, searches);
            }
            _ => {}
        }
    }

    /// Appends the entities in `slots` for each way to go on with `searches`. A candidate is taken
    /// only if the rest can be filled too, so no way is a dead end.
    fn fill(&self, searches: &[&Search], slots: &[Slot], found: &mut Vec<Entity>) {
        let Some((search, rest)) = searches.split_first() else {
            self.spend(slots.len() * KEEPING_STEPS);
            return found.extend(slots.iter().map(|slot| self.entity(*slot)));
        };
        let mut listed = SmallVec::<[Entity; 8]>::new();
        let candidates = match &search.among {
            Candidates::Having(components) => self.domain(search, components),
            Candidates::Equal(operand) => {
                listed.extend(self.held(operand));
                &listed
            }
            Candidates::Linked(link, from) => {
                let start = self.entity(link.ends[*from as usize]);
                let routes = self.routes(search.number, link, *from);
                for route in routes {
                    if link.transitive {
                        listed.extend(route.spread(&[start], true, usize::MAX).unwrap_or_default());
                    } else {
                        listed.extend(route.step(start));
                    }
                }
                if routes.len() > 1 {
                    listed.cold_sort();
                    listed.dedup();
                }
                self.spend(routes.len());
                &listed
            }
        };
        self.refresh(search);
        for candidate in candidates.iter().take_while(|_| self.spend(1)) {
            if self.passes(search, *candidate) {
                self.fill(rest, slots, found);
            }
        }
    }
}
