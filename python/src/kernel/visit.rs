//! The state of one visit, and what a kernel can do to it.

use pyo3::exceptions::PyRecursionError;
use sheaf_ecs::query::shuffle_ids;
use sheaf_ecs::rand::Rng;
use sheaf_ecs::{Entity, Random, RandomStream, World};

use super::Plan;
use super::copies::Copies;
use super::places::{Found, Search};
use super::sheet::{Directory, Sheet};
use crate::cells::lend_cells;
use crate::element::Element;
use crate::error::{Failure, MissingError, Result, SheafError, bad_data};
use crate::home::Signals;
use crate::links::ends;
use crate::random::generator;

/// How many bytes of the stack a kernel's calls may take. Python's threads have several times as many.
const STACK_BYTES: usize = 512 << 10;

pub struct Visit<'v> {
    plan: &'v Plan,
    world: &'v mut World,
    copies: &'v mut Copies,
    agents: std::vec::IntoIter<Entity>,
    has_deaths: bool,
    /// The number among the copies of each of the plan's components and places.
    sheets: Vec<usize>,
    places: Vec<usize>,
    /// Each resource as it is now, and as it was at the start.
    resources: Vec<(Vec<u64>, Vec<u64>)>,
    /// The address and the three lengths of each array of cell values.
    cells: Vec<[usize; 4]>,
    random: Random,
    /// Whose turn it is, and its stream once it has drawn.
    agent: Entity,
    stream: Option<RandomStream>,
    pub found: Found,
    signals: Signals,
    stack_start: usize,
    /// Why a call failed. It ends the visit, even if the kernel catches its exception.
    pub failure: Option<Failure>,
}

impl<'v> Visit<'v> {
    pub fn begin(
        plan: &'v Plan,
        world: &'v mut World,
        copies: &'v mut Copies,
        is_system: bool,
    ) -> Result<Self> {
        if plan.agents.reads_values {
            copies.store(world)?;
        }
        let matches = world.select(&plan.agents.query)?;
        let mut agents = Vec::with_capacity(matches.len());
        matches.into_chunks().for_each(|chunk| agents.extend_from_slice(chunk.entities()));
        let sheets = plan.components.iter().map(|spec| copies.open_sheet(world, spec));
        let sheets: Vec<usize> = sheets.collect::<Result<_>>()?;
        let places =
            plan.places.iter().map(|spec| copies.open_place(world, spec, sheets[spec.component]));
        let places = places.collect::<Result<_>>()?;
        copies.sheets.iter_mut().for_each(Sheet::release_dead_rows);
        sheets.iter().for_each(|sheet| copies.sheets[*sheet].is_ahead = true);
        let resources = plan.resources.iter().map(|(name, layout)| {
            let record = layout.row_of(&world.get_resource_value(name, "")?)?;
            Ok((record.clone(), record))
        });
        let resources = resources.collect::<Result<_>>()?;
        let cells = plan.cells.iter().map(|spec| {
            let (region, shape) = lend_cells(world, &spec.name)?;
            if region.dtype != spec.dtype || shape.len() != spec.dimensions {
                return Err(bad_data(
                    format!("`{}` has changed its type", spec.name),
                    "make a new system",
                ));
            }
            let side = |axis: usize| shape.get(axis).map_or(1, |side| *side as usize);
            Ok([region.address, side(0), side(1), side(2)])
        });
        let cells = cells.collect::<Result<_>>()?;

        // Outside a schedule, two visits in one step would otherwise draw the same numbers.
        let generator = generator(world)?;
        let random = Random::new(if is_system { generator.key() } else { generator.next_u64() });
        if plan.is_shuffled {
            shuffle_ids(&mut agents, &mut random.numbered_stream(0));
        } else {
            agents.sort_unstable();
        }
        Ok(Self {
            plan,
            world,
            copies,
            agents: agents.into_iter(),
            has_deaths: false,
            sheets,
            places,
            resources,
            cells,
            random,
            agent: Entity::DANGLING,
            stream: None,
            found: Found::default(),
            signals: Signals::new(),
            stack_start: stack_position(),
            failure: None,
        })
    }

    /// Writes back all that cannot wait, and returns the first error.
    pub fn finish(self) -> Result {
        let mut outcome = self.copies.store_where(self.world, |spec| spec.is_stored_at_once);
        for ((name, layout), (record, original)) in self.plan.resources.iter().zip(&self.resources)
        {
            for field in layout.fields.iter().filter(|_| record != original) {
                with_element!(field.scalar, T => {
                    let written = T::from_raw(field.read::<T>(record))
                        .and_then(|new| Ok(self.world.set_resource_value(name, &field.path, new)?));
                    outcome = outcome.and(written);
                }, _ => {});
            }
        }
        outcome
    }

    /// The next agent that is still alive. Newborns wait for the next visit.
    #[inline]
    pub fn next_agent(&mut self) -> Result<Option<Entity>> {
        self.signals.check()?;
        self.copies.turn += 1;
        let agent = self.agents.find(|agent| !self.has_deaths || self.world.contains(*agent));
        self.agent = agent.unwrap_or(Entity::DANGLING);
        self.stream = None;
        Ok(agent.filter(|_| self.failure.is_none()))
    }

    /// Fails on Ctrl+C, and before the stack is used up.
    #[inline]
    pub fn check_in(&mut self) -> Result {
        if self.stack_start.abs_diff(stack_position()) > STACK_BYTES {
            let text = "the functions that a kernel calls are nested too deeply\n\
                        help: make sure that the recursion ends, or write it as a loop";
            return Err(PyRecursionError::new_err(text).into());
        }
        self.signals.check()
    }

    #[inline]
    pub fn stream(&mut self) -> &mut RandomStream {
        self.stream.get_or_insert_with(|| self.random.stream(self.agent))
    }

    pub fn directory(&self, component: usize) -> &Directory {
        &self.copies.sheets[self.sheets[component]].directory
    }

    /// The address of an entity's record.
    #[inline]
    pub fn record(&mut self, component: usize, id: u64) -> Result<usize> {
        let sheet = &mut self.copies.sheets[self.sheets[component]];
        match sheet.find(id) {
            Some(slot) => Ok(sheet.touch(slot, self.copies.turn)),
            None => Err(self.why_missing(component, id)),
        }
    }

    #[cold]
    fn why_missing(&self, component: usize, id: u64) -> Failure {
        let component = self.plan.components[component].id;
        let refusal =
            Entity::from_bits(id).and_then(|entity| self.world.get_value(entity, component, ""));
        refusal
            .err()
            .map_or_else(|| MissingError::new_err("the entity is not there").into(), Into::into)
    }

    #[inline]
    pub fn has(&self, component: usize, id: u64) -> bool {
        self.copies.sheets[self.sheets[component]].find(id).is_some()
    }

    pub fn contains(&self, id: u64) -> bool {
        Entity::from_bits(id).is_ok_and(|entity| self.world.contains(entity))
    }

    pub fn resource(&mut self, resource: usize) -> &mut [u64] {
        &mut self.resources[resource].0
    }

    pub fn cells(&self, cells: usize) -> &[usize; 4] {
        &self.cells[cells]
    }

    pub fn spawn(&mut self, birth: usize) -> Result<Entity> {
        self.signals.check()?;
        let birth = &self.plan.births[birth];
        let entity = birth.bundle.spawn(self.world, ());
        for (component, record) in &birth.records {
            if let Some(sheet) = self.copies.sheet_of(*component) {
                self.copies.sheets[sheet].add(entity, record, self.copies.turn);
            }
        }
        Ok(entity)
    }

    pub fn clone_entity(&mut self, id: u64) -> Result<Entity> {
        self.signals.check()?;
        let original = Entity::from_bits(id)?;
        if self.world.children(original).next().is_some() {
            let text = format!(
                "a kernel cannot clone {original}, which has children\nhelp: spawn a bundle"
            );
            return Err(SheafError::new_err(text).into());
        }
        let copy = self.world.clone_entity(original)?;
        for sheet in &mut self.copies.sheets {
            if let Some(record) = sheet.record_of(id).map(<[u64]>::to_vec) {
                sheet.add(copy, &record, self.copies.turn);
            }
        }
        Ok(copy)
    }

    pub fn despawn(&mut self, id: u64) -> Result {
        let entity = Entity::from_bits(id)?;
        let before = self.world.len();
        self.world.despawn(entity)?;
        self.has_deaths = true;
        if self.world.len() + 1 == before {
            self.copies.forget(entity);
        } else {
            // A cascade has taken others with it.
            let rows = self.copies.sheets.iter().flat_map(Sheet::rows);
            let listed = rows.filter_map(|(id, _)| Entity::from_bits(id).ok());
            let dead: Vec<_> = listed.filter(|entity| !self.world.contains(*entity)).collect();
            dead.into_iter().for_each(|entity| self.copies.forget(entity));
        }
        Ok(())
    }

    pub fn find_linked(&mut self, relation: usize, id: u64, is_outgoing: bool) -> Result {
        let linked =
            ends(self.world, &self.plan.relations[relation], Entity::from_bits(id)?, is_outgoing)?;
        self.found.set_ids(linked.into_iter());
        Ok(())
    }

    /// Leaves the results in `found`. `reach` is a radius or a count.
    #[inline]
    pub fn search(&mut self, place: usize, search: Search, point: [f64; 3], reach: f64) -> Result {
        let place = self.places[place];
        if search.needs_entities() {
            self.signals.check()?;
            self.copies.follow(self.copies.places[place].sheet);
        }
        let stream = self.stream.get_or_insert_with(|| self.random.stream(self.agent));
        self.copies.places[place].search(search, point, reach, &mut self.found, stream)
    }
}

#[inline(always)]
fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}
