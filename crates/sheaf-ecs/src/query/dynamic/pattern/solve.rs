//! Testing a pattern's steps on one entity, within a limit on the work.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};

use hashbrown::HashMap;

use super::compare::contents;
use super::plan::{BETWEEN, Candidates, Search, Step};
use super::{Filler, Link, Operand, Pattern, Slot};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::memory::Tick;
use crate::base::schema::Value;
use crate::query::ticks::TickKind;
use crate::storage::component::ComponentId;
use crate::storage::relation::{Route, Side, Verdicts};
use crate::storage::{SparseSet, Storage};

/// By default a query may take this many steps, and [`STEPS_PER_ITEM`] for each entity and link.
const BASE_STEPS: u64 = 1 << 22;
const STEPS_PER_ITEM: u64 = 64;
/// Reading a field takes about as long as this many other steps.
const FIELD_STEPS: usize = 8;

/// One run of a pattern. Once it is out of work its answers mean nothing, and it only winds down.
pub(in crate::query::dynamic) struct Solver<'a> {
    pub(super) storage: &'a Storage,
    pub(super) pattern: &'a Pattern,
    pub(super) slots: [Cell<Entity>; BETWEEN + 1],
    /// What each numbered step has found out.
    pub(super) notes: Vec<Notes<'a>>,
    since: Tick,
    limit: u64,
    spent: Cell<u64>,
}

#[derive(Default)]
pub(super) struct Notes<'a> {
    routes: OnceCell<Vec<Route<'a>>>,
    /// The candidates of a search that follows no link.
    domain: OnceCell<Vec<Entity>>,
    /// The entities in the search's context, for which the verdicts hold.
    context: RefCell<Vec<Entity>>,
    /// Whether the search holds, by the entity that it starts from.
    starts: Known,
    /// Whether a candidate passes.
    candidates: Known,
}

/// Verdicts about entities.
#[derive(Default)]
struct Known {
    /// By index: 0 if there is no verdict, and otherwise 1 more than it.
    near: RefCell<Vec<u8>>,
    far: RefCell<HashMap<Entity, bool>>,
    /// The length that `near` gets once there are many verdicts.
    reach: Cell<usize>,
}

impl Verdicts for Known {
    #[inline]
    fn get(&self, entity: Entity) -> Option<bool> {
        match self.near.borrow().get(entity.index() as usize).filter(|_| !entity.is_transient()) {
            Some(0) => None,
            Some(verdict) => Some(*verdict == 2),
            None => self.far.borrow().get(&entity).copied(),
        }
    }

    #[inline]
    fn set(&self, entity: Entity, verdict: bool) {
        let mut near = self.near.borrow_mut();
        if near.is_empty() && self.far.borrow().len() > self.reach.get() / 1024 {
            *near = vec![0; self.reach.get()];
        }
        match near.get_mut(entity.index() as usize).filter(|_| !entity.is_transient()) {
            Some(place) => *place = 1 + u8::from(verdict),
            None => _ = self.far.borrow_mut().insert(entity, verdict),
        }
    }
}

impl Known {
    #[inline]
    fn get_or(&self, entity: Entity, decide: impl FnOnce() -> bool) -> bool {
        self.get(entity).unwrap_or_else(|| {
            let verdict = decide();
            self.set(entity, verdict);
            verdict
        })
    }
}

impl<'a> Solver<'a> {
    /// `keys` finds the holder of a key. The pattern's components are those of `storage`.
    pub(in crate::query::dynamic) fn new(
        storage: &'a Storage,
        pattern: &'a Pattern,
        since: Tick,
        limit: Option<u64>,
        keys: &dyn Fn(&str) -> Option<Entity>,
    ) -> Self {
        let realms = storage.visibility.realms();
        let slots = std::array::from_fn(|slot| {
            let entity = match pattern.fillers.get(slot) {
                Some(Filler::Id(entity)) => Some(*entity),
                Some(Filler::Key(key)) => keys(key),
                _ => None,
            };
            let visible = entity.filter(|entity| realms.contains(&entity.realm()));
            Cell::new(visible.unwrap_or(Entity::DANGLING))
        });
        let items = realms.iter().map(|realm| {
            let links = storage.relations.iter_in(*realm).map(|store| store.links.len());
            (storage.entities[*realm].len() + links.sum::<usize>()) as u64
        });
        let limit = limit.unwrap_or(BASE_STEPS + STEPS_PER_ITEM * items.sum::<u64>());
        let notes = (0..pattern.numbered).map(|_| Notes::default()).collect();
        Self { storage, pattern, slots, notes, since, limit, spent: Cell::new(0) }
    }

    /// Counts some steps, and says whether they are within the limit.
    #[inline]
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.spent.set(self.spent.get().saturating_add(steps as u64));
        self.spent.get() <= self.limit
    }

    pub(super) fn check_work(&self) -> Result<()> {
        if self.spend(0) { Ok(()) } else { Err(Error::QueryTooCostly { limit: self.limit }) }
    }

    #[inline]
    pub(super) fn entity(&self, slot: Slot) -> Entity {
        self.slots[slot].get()
    }

    pub(super) fn holds(&self, step: &Step) -> bool {
        if !self.spend(1) {
            return false;
        }
        match step {
            Step::Has(slot, component) => {
                let entity = self.entity(*slot);
                let location = self.storage.entities.find(entity);
                location.is_some_and(|at| self.storage.has(entity, at, component.index()))
            }
            Step::Ticked(slot, component, kind) => {
                self.tick(self.entity(*slot), *component, *kind) > Some(self.since)
            }
            Step::Same(left, right) => self.entity(*left) == self.entity(*right),
            Step::Linked(number, link) => {
                let [source, target] = link.ends.map(|slot| self.entity(slot));
                let routes = self.routes(*number, link, Side::Source);
                self.spend(routes.len()) && routes.iter().any(|route| route.joins(source, target))
            }
            Step::Compare(comparison) => {
                let [left, right] = &comparison.sides;
                let compare =
                    || Some(comparison.operator.holds(&*self.read(left)?, &*self.read(right)?));
                compare() == Some(true)
            }
            Step::All(steps) => steps.iter().all(|step| self.holds(step)),
            Step::Any(steps) => steps.iter().any(|step| self.holds(step)),
            Step::Not(inner) => !self.holds(inner),
            Step::Search(search) => self.finds(search),
        }
    }

    fn finds(&self, search: &Search) -> bool {
        let starts = &self.refresh(search).starts;
        // A search that is out of work stops as if it had succeeded.
        let mut passes = |entity| !self.spend(1) || self.passes(search, entity);
        match &search.among {
            Candidates::Linked(link, from) => {
                let start = self.entity(link.ends[*from as usize]);
                let routes = self.routes(search.number, link, *from);
                if link.transitive {
                    return routes.iter().any(|route| route.reaches(start, starts, &mut passes));
                }
                let mut any = || {
                    self.spend(routes.len());
                    routes.iter().any(|route| route.step(start).any(&mut passes))
                };
                if search.context == 0 { starts.get_or(start, any) } else { any() }
            }
            Candidates::Equal(operand) => self.held(operand).is_some_and(passes),
            Candidates::Having(components) => starts.get_or(Entity::DANGLING, || {
                self.domain(search, components).iter().copied().any(passes)
            }),
        }
    }

    /// Whether the rest of `search` holds for a live candidate.
    #[inline]
    pub(super) fn passes(&self, search: &Search, candidate: Entity) -> bool {
        self.slots[search.slot].set(candidate);
        if search.context != 0 {
            return self.holds(&search.then);
        }
        self.notes[search.number].candidates.get_or(candidate, || self.holds(&search.then))
    }

    /// Whether a chain of the search's links leads from `start` to a candidate that passes.
    pub(super) fn passes_above(&self, search: &Search, route: Route, start: Entity) -> bool {
        let mut passes = |entity| !self.spend(1) || self.passes(search, entity);
        route.reaches(start, &self.notes[search.number].starts, &mut passes)
    }

    /// The notes of `search`, without any that held only for other entities in its context.
    pub(super) fn refresh(&self, search: &Search) -> &Notes<'a> {
        let notes = &self.notes[search.number];
        if search.context == 0 {
            // Verdicts that last for the whole run are worth an array.
            notes.starts.reach.set(self.storage.entities.simulated.reach());
            notes.candidates.reach.set(notes.starts.reach.get());
            return notes;
        }
        let slots = (0..self.pattern.fillers.len()).filter(|slot| search.context >> slot & 1 == 1);
        let current = slots.map(|slot| self.entity(slot));
        let mut context = notes.context.borrow_mut();
        if !current.clone().eq(context.iter().copied()) {
            context.clear();
            context.extend(current);
            notes.starts.far.take();
        }
        notes
    }

    /// The ways along `link` from its end on the side `from`, one for each relation.
    pub(super) fn routes(&self, number: usize, link: &Link, from: Side) -> &[Route<'a>] {
        self.notes[number].routes.get_or_init(|| {
            let relations = &self.storage.relations;
            let every = || relations.iter().map(|store| store.info.key()).collect();
            let keys = link.relations.clone().unwrap_or_else(every);
            let stores = keys.into_iter().filter_map(|key| relations.find(key));
            stores.map(|stores| Route::new(self.storage, stores, from)).collect()
        })
    }

    /// The candidates of a search that follows no link.
    pub(super) fn domain(&self, search: &Search, components: &[ComponentId]) -> &[Entity] {
        self.notes[search.number].domain.get_or_init(|| {
            let lists = components.iter().map(|component| self.holders(Some(*component)));
            let rarest = lists.min_by_key(|lists| lists.iter().map(|ids| ids.len()).sum::<usize>());
            let domain = rarest.unwrap_or_else(|| self.holders(None)).concat();
            self.spend(domain.len());
            domain
        })
    }

    /// The entities that can be seen and have `component`, or all of them if that is `None`.
    pub(super) fn holders(&self, component: Option<ComponentId>) -> Vec<&'a [Entity]> {
        let storage = self.storage;
        let realms = storage.visibility.realms();
        if let Some(sets) = component.and_then(|one| storage.sparse.pair(one.index())) {
            return realms.iter().map(|realm| sets[*realm].entities()).collect();
        }
        let tables = storage.tables_in_order(|table| {
            realms.contains(&table.realm()) && component.is_none_or(|one| table.has(one.index()))
        });
        tables.map(|table| table.entities()).inspect(|_| _ = self.spend(1)).collect()
    }

    /// The entity that `operand` holds, if it is alive and can be seen.
    pub(super) fn held(&self, operand: &Operand) -> Option<Entity> {
        let Value::Entity(entity) = *contents(&*self.read(operand)?) else { return None };
        let is_visible = self.storage.visibility.realms().contains(&entity.realm());
        self.storage.entities.find(entity).filter(|_| is_visible).map(|_| entity)
    }

    /// `None` if the entity, the component, the link or the field is not there.
    fn read<'o>(&self, operand: &'o Operand) -> Option<Cow<'o, Value>> {
        let value = match operand {
            Operand::Literal(value) => return Some(Cow::Borrowed(value)),
            Operand::Entity(slot) => {
                Some(self.entity(*slot)).filter(|entity| *entity != Entity::DANGLING)?.into()
            }
            Operand::Field(slot, component, path) => {
                self.spend(FIELD_STEPS);
                self.storage.read_value(self.entity(*slot), component.index(), path).ok()?
            }
            Operand::Payload(ends, relation, path) => {
                self.spend(FIELD_STEPS);
                let [source, target] = ends.map(|slot| self.entity(slot));
                let store = &self.storage.relations.find(*relation)?[source.realm()];
                store.held(store.links.find(source, target)?)?.get(path).ok()?
            }
        };
        Some(Cow::Owned(value))
    }

    /// When the entity gained or last changed a tracked component, as change filters see it.
    fn tick(&self, entity: Entity, component: ComponentId, kind: TickKind) -> Option<Tick> {
        let storage = self.storage;
        let location = storage.entities.find(entity)?;
        let set = storage.sparse.get(component.index(), entity.realm());
        let table = set.map_or(&storage.tables[location.table.index()], SparseSet::table);
        let row = set.map_or(Some(location.row as usize), |set| set.row(entity))?;
        let ticks = table.has(component.index()).then(|| table.ticks(component.index()))??;
        let revised = storage.revisions.of(component.index());
        let restored = revised.map(|revised| revised.get(entity.index())[kind as usize]);
        Some(ticks[kind as usize][row]).max(restored)
    }
}
