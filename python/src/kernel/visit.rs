//! The state of one visit, and what a kernel can do to it.

use sheaf_ecs::rand::Rng;
use sheaf_ecs::query::shuffle_ids;
use sheaf_ecs::{Entity, Random, RandomStream, World};

use super::Plan;
use super::places::{Found, Place};
use super::sheet::Sheet;
use crate::cells::lend_cells;
use crate::element::Element;
use crate::error::{Failure, MissingError, Result, SheafError, bad_data};
use crate::home::Signals;
use crate::links::ends;
use crate::random::generator;

pub struct Visit<'v> {
    plan: &'v Plan,
    world: &'v mut World,
    agents: std::vec::IntoIter<Entity>,
    has_deaths: bool,
    sheets: Vec<Sheet<'v>>,
    /// Each is copied from the world when it is first used.
    places: Vec<Option<Place>>,
    /// Each resource as it is now, and as it was at the start.
    resources: Vec<(Vec<u64>, Vec<u64>)>,
    /// The address and the three lengths of each array of cell values.
    cells: Vec<[usize; 4]>,
    random: Random,
    /// That of the agent whose turn it is.
    pub stream: RandomStream,
    pub found: Found,
    signals: Signals,
    /// Why a call failed. It ends the visit, even if the kernel catches its exception.
    pub failure: Option<Failure>,
}

impl<'v> Visit<'v> {
    pub fn begin(plan: &'v Plan, world: &'v mut World, is_system: bool) -> Result<Self> {
        let mut agents: Vec<_> = world.select(&plan.agents)?.entities().collect();
        let sheets = plan.components.iter().enumerate().map(|(sheet, spec)| {
            Sheet::load(world, spec, plan.places.iter().any(|place| place.sheet == sheet))
        });
        let sheets = sheets.collect::<Result<_>>()?;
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
        let mut stream = random.numbered_stream(0);
        if plan.is_shuffled {
            shuffle_ids(&mut agents, &mut stream);
        } else {
            agents.sort_unstable();
        }
        Ok(Self {
            plan,
            world,
            agents: agents.into_iter(),
            has_deaths: false,
            sheets,
            places: plan.places.iter().map(|_| None).collect(),
            resources,
            cells,
            random,
            stream,
            found: Found::default(),
            signals: Signals::new(),
            failure: None,
        })
    }

    /// Writes back all that it can, and returns the first error.
    pub fn finish(self) -> Result {
        let mut outcome = Ok(());
        for sheet in &self.sheets {
            outcome = outcome.and(sheet.store(self.world));
        }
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
        for touched in self.sheets.iter_mut().filter_map(|sheet| sheet.touched.as_mut()) {
            touched.end_turn();
        }
        let agent = self.agents.find(|agent| !self.has_deaths || self.world.contains(*agent));
        if let Some(agent) = agent {
            self.stream = self.random.stream(agent);
        }
        Ok(agent.filter(|_| self.failure.is_none()))
    }

    #[inline]
    pub fn record(&mut self, sheet: usize, id: u64) -> Result<&mut [u64]> {
        match self.sheets[sheet].find(id) {
            Some(row) => Ok(self.sheets[sheet].touch(row)),
            None => Err(self.why_missing(sheet, id)),
        }
    }

    #[cold]
    fn why_missing(&self, sheet: usize, id: u64) -> Failure {
        let component = self.plan.components[sheet].id;
        let refusal =
            Entity::from_bits(id).and_then(|entity| self.world.get_value(entity, component, ""));
        refusal
            .err()
            .map_or_else(|| MissingError::new_err("the entity is not there").into(), Into::into)
    }

    #[inline]
    pub fn has(&self, sheet: usize, id: u64) -> bool {
        self.sheets[sheet].find(id).is_some()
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
        for (sheet, record) in &birth.rows {
            self.sheets[*sheet].add(entity, record);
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
        for sheet in &mut self.sheets {
            if let Some(row) = sheet.find(id) {
                let record = sheet.row(row).to_vec();
                sheet.add(copy, &record);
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
            self.forget(entity);
        } else {
            // A cascade has taken others with it.
            let listed = self.sheets.iter().flat_map(Sheet::entities);
            let dead: Vec<_> = listed.filter(|entity| !self.world.contains(*entity)).collect();
            dead.into_iter().for_each(|entity| self.forget(entity));
        }
        Ok(())
    }

    fn forget(&mut self, entity: Entity) {
        for (number, sheet) in self.sheets.iter_mut().enumerate() {
            if sheet.remove(entity) {
                let places = self.places.iter_mut().zip(&self.plan.places);
                let following = places.filter(|(_, spec)| spec.sheet == number);
                following
                    .filter_map(|(place, _)| place.as_mut())
                    .for_each(|place| place.remove(entity));
            }
        }
    }

    pub fn find_linked(&mut self, relation: usize, id: u64, is_outgoing: bool) -> Result {
        let linked =
            ends(self.world, &self.plan.relations[relation], Entity::from_bits(id)?, is_outgoing)?;
        self.found.set_ids(linked.into_iter());
        Ok(())
    }

    /// An index or a grid, with the buffer for its results and the agent's stream. Unless `is_search`,
    /// only its shape can be relied on.
    #[inline]
    pub fn place(
        &mut self,
        place: usize,
        is_search: bool,
    ) -> Result<(&Place, &mut Found, &mut RandomStream)> {
        let sheet = self.plan.places[place].sheet;
        if is_search {
            self.signals.check()?;
            self.follow(sheet)?;
        } else {
            self.open(place)?;
        }
        let place = self.places[place].as_ref().expect("the place was just opened");
        Ok((place, &mut self.found, &mut self.stream))
    }

    /// The world has the births and deaths so far, and the positions from before the visit.
    #[inline]
    fn open(&mut self, place: usize) -> Result {
        if self.places[place].is_none() {
            let spec = &self.plan.places[place];
            self.places[place] =
                Some(Place::copy(self.world, self.plan.components[spec.sheet].id, spec)?);
        }
        Ok(())
    }

    /// Tells every index and grid of the sheet where the kernel has put things.
    fn follow(&mut self, sheet: usize) -> Result {
        for (place, spec) in
            self.plan.places.iter().enumerate().filter(|(_, spec)| spec.sheet == sheet)
        {
            self.open(place)?;
            let sheet = &self.sheets[sheet];
            let (Some(place), Some(touched)) = (&mut self.places[place], &sheet.touched) else {
                continue;
            };
            for row in touched.rows.iter().map(|row| *row as usize) {
                if let Some(entity) = sheet.entity(row) {
                    place.set(entity, spec.coordinates(sheet.row(row)));
                }
            }
        }
        if let Some(touched) = &mut self.sheets[sheet].touched {
            touched.forget_earlier_turns();
        }
        Ok(())
    }
}
