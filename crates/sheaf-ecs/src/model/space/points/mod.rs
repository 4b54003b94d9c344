//! Points sorted by cell, and moving one of them.
//!
//! The coordinates lie in flat arrays, in the order of a [`Mesh`]'s cells, so that a row of cells is
//! one run of slots. A crowded cell has a finer mesh of its own. A point that leaves its cell leaves
//! a *hole*. It takes a hole of its new cell, or else a *loose* slot at the end of the arrays, which
//! is chained to that cell. Once there are many of either, everything is sorted again.

mod build;
mod mesh;
mod nearest;
mod outward;
mod ray;
#[cfg(target_arch = "x86_64")]
mod wide;
mod window;
mod within;

use std::fmt;

pub use ray::{Ray, RayHit};
pub use within::Within;

use self::mesh::Mesh;
use super::point::{Coordinate, Periods, Point, length_squared};
use super::structure::{NOWHERE, Structure};
use crate::base::entity::Entity;

/// A cell with more points than this gets a mesh of its own.
const CROWD: usize = 48;
/// A search reads whole vectors, so this many holes follow the last run.
const PADDING: usize = 16;
/// The wear that a hole and a loose slot cause. The points are sorted again at one for each point.
const HOLE_WEAR: usize = 1;
const LOOSE_WEAR: usize = 6;

/// An entity that a search has found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Near<P: Point> {
    /// The entity.
    pub entity: Entity,
    /// The shortest way from the centre of the search to the entity's position.
    pub offset: P,
    /// The square of the offset's length.
    pub distance_squared: P::Coordinate,
    /// The entity's own radius, which is 0 for a point.
    pub radius: P::Coordinate,
}

impl<P: Point> From<Near<P>> for Entity {
    #[inline(always)]
    fn from(near: Near<P>) -> Self {
        near.entity
    }
}

/// The searches of a [`SpatialIndex`](super::SpatialIndex), which dereferences to this.
///
/// Results and their order depend only on the entities and their positions. An entity with a NaN or
/// infinite coordinate is never found, and a search from such a point finds nothing.
#[derive(Clone)]
pub struct Space<P: Point> {
    periods: Periods<P>,
    has_radii: bool,
    /// Whether any entity since the last build [has a far index](has_far_index).
    has_far_indexes: bool,
    len: usize,
    /// By axis and slot. A hole's first coordinate is NaN, so it passes no test.
    coordinates: [Vec<P::Coordinate>; 3],
    /// By slot, if the entities have radii.
    radii: Vec<P::Coordinate>,
    entities: Vec<Entity>,
    /// The first slot of each cell of each mesh, and after a mesh's last cell the end of its slots.
    starts: Vec<u32>,
    /// For each marked cell, its [`Extra`] in short.
    extras: Vec<u32>,
    /// A bit for each cell that has an [`Extra`].
    marks: Vec<u64>,
    /// The loose slots are the last ones, and these are their links.
    links: Vec<Link>,
    meshes: Vec<Mesh<P>>,
    layers: Vec<Layer<P>>,
    /// Smaller radii count as this class.
    lowest_class: u32,
    wear: usize,
    scratch: build::Scratch<P>,
}

/// The entities whose radii are alike, so that a few large ones do not widen every search.
#[derive(Clone, Copy)]
struct Layer<P: Point> {
    class: u32,
    /// No radius is greater.
    reach: P::Coordinate,
    mesh: u32,
}

/// What a cell has besides its run of slots.
enum Extra {
    /// The mesh that divides that run.
    Mesh(u32),
    /// The first of its loose slots.
    Loose(u32),
}

/// Marks the short form of [`Extra::Mesh`].
const MESH_BIT: u32 = 1 << 31;

#[derive(Clone, Copy)]
struct Link {
    cell: u32,
    /// The cell's next loose slot, or [`NOWHERE`].
    next: u32,
    /// How many follow.
    depth: u32,
}

/// The arrays that every search reads. They are cut to one length, so one check of a slot does for all.
#[derive(Clone, Copy)]
struct Slots<'s, P: Point> {
    coordinates: [&'s [P::Coordinate]; 3],
    entities: &'s [Entity],
    radii: &'s [P::Coordinate],
}

impl<P: Point> Slots<'_, P> {
    #[inline(always)]
    fn position(&self, slot: u32) -> P {
        P::from_fn(|axis| self.coordinates[axis][slot as usize])
    }

    #[inline(always)]
    fn near(&self, slot: u32, offset: P) -> Near<P> {
        let entity = self.entities[slot as usize];
        let radius = self.radii.get(slot as usize).copied().unwrap_or_default();
        Near { entity, offset, distance_squared: length_squared(offset), radius }
    }
}

/// Where an entity is, as its components say.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Ball<P: Point> {
    pub(super) centre: P,
    pub(super) radius: P::Coordinate,
}

impl<P: Point> Ball<P> {
    /// The radius, which counts as 0 if it is negative or NaN.
    #[inline(always)]
    fn proper_radius(&self) -> P::Coordinate {
        P::Coordinate::ZERO.at_least(self.radius).at_most(Coordinate::MAX)
    }
}

/// Radii of one class differ by less than a factor of four.
#[inline]
fn class_of(radius: impl Coordinate) -> u32 {
    (f64::to_bits(radius.into()) >> 53) as u32
}

/// Whether the highest bit of an entity's index and the lowest 24 are too few to sort it by.
#[inline(always)]
fn has_far_index(entity: Entity) -> bool {
    entity.index() >> 24 != if entity.is_transient() { 0xC0 } else { 0 }
}

impl<P: Point> Space<P> {
    pub(super) fn new(periods: Periods<P>, has_radii: bool) -> Self {
        Self {
            periods,
            has_radii,
            has_far_indexes: false,
            len: 0,
            coordinates: Default::default(),
            radii: Vec::new(),
            entities: Vec::new(),
            starts: Vec::new(),
            extras: Vec::new(),
            marks: Vec::new(),
            links: Vec::new(),
            meshes: Vec::new(),
            layers: Vec::new(),
            lowest_class: 0,
            wear: 0,
            scratch: Default::default(),
        }
    }

    /// How many entities can be found.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no entity can be found.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The same place, with each coordinate that wraps from 0 up to but not including the size.
    #[inline]
    pub fn wrap(&self, point: P) -> P {
        self.periods.reduce(point).unwrap_or(point)
    }

    /// The shortest way from one point to another.
    #[inline]
    pub fn offset(&self, from: P, to: P) -> P {
        self.periods.offset(self.wrap(from), self.wrap(to))
    }

    #[inline(always)]
    fn position(&self, slot: u32) -> P {
        P::from_fn(|axis| self.coordinates[axis][slot as usize])
    }

    #[inline(always)]
    fn radius(&self, slot: u32) -> P::Coordinate {
        self.radii.get(slot as usize).copied().unwrap_or_default()
    }

    #[inline(always)]
    fn is_hole(&self, slot: u32) -> bool {
        self.coordinates[0][slot as usize].is_nan()
    }

    #[inline(always)]
    fn slots(&self) -> Slots<'_, P> {
        let along = |axis: usize| &self.coordinates[axis][..self.entities.len()];
        let coordinates = [along(0), along(1), along(P::AXES - 1)];
        Slots { coordinates, entities: &self.entities, radii: &self.radii }
    }

    #[inline(always)]
    fn extra(&self, cell: usize) -> Option<Extra> {
        (self.marks[cell / 64] >> (cell % 64) & 1 != 0).then(|| self.marked_extra(cell))
    }

    #[inline(always)]
    fn marked_extra(&self, cell: usize) -> Extra {
        match self.extras[cell] {
            extra @ MESH_BIT.. => Extra::Mesh(extra - MESH_BIT),
            slot => Extra::Loose(slot),
        }
    }

    #[inline]
    fn set_extra(&mut self, mesh: usize, cell: usize, extra: u32) {
        self.meshes[mesh].has_extras = true;
        self.marks[cell / 64] |= 1 << (cell % 64);
        self.extras[cell] = extra;
    }

    /// `None` unless the slot is a loose one.
    #[inline(always)]
    fn link(&self, slot: u32) -> Option<&Link> {
        self.links.get((slot as usize).wrapping_sub(self.entities.len() - self.links.len()))
    }

    /// The loose slots of a cell, from its first.
    #[inline(always)]
    fn chain(&self, first: u32) -> impl Iterator<Item = u32> {
        let next = |slot: &u32| self.link(*slot).map(|link| link.next);
        std::iter::successors(Some(first), move |slot| next(slot).filter(|slot| *slot != NOWHERE))
    }

    /// Finds the finest mesh and its cell for a ball, and widens the bounds on the way to hold it.
    #[inline(always)]
    fn admit(&mut self, centre: P, radius: P::Coordinate) -> (usize, usize) {
        let mut number = match self.layers.first() {
            Some(layer) if !self.has_radii => layer.mesh as usize,
            _ => self.admit_to_layer(centre, radius),
        };
        loop {
            let mesh = &mut self.meshes[number];
            mesh.bounds.include(centre);
            let cell = mesh.first_cell + mesh.cell_of(centre) as usize;
            match self.extra(cell) {
                Some(Extra::Mesh(finer)) => number = finer as usize,
                _ => return (number, cell),
            }
        }
    }

    /// Returns the mesh of the layer for this radius.
    fn admit_to_layer(&mut self, centre: P, radius: P::Coordinate) -> usize {
        let class = class_of(radius).max(self.lowest_class);
        if let Some(layer) = self.layers.iter_mut().find(|layer| layer.class == class) {
            layer.reach = layer.reach.at_least(radius);
            return layer.mesh as usize;
        }
        let mesh = self.add_mesh(Mesh::single_cell(mesh::Bounds { low: centre, high: centre }));
        self.layers.push(Layer { class, reach: radius, mesh: mesh as u32 });
        mesh
    }

    /// Gives a mesh its cells, which are empty, and returns its number.
    fn add_mesh(&mut self, mut mesh: Mesh<P>) -> usize {
        mesh.first_cell = self.starts.len();
        let end = mesh.first_cell + mesh.cell_count() + 1;
        self.starts.resize(end, 0);
        self.marks.resize(end.div_ceil(64), 0);
        // Entries that are not marked are never read, so those of an earlier build can stay.
        self.extras.resize(end.max(self.extras.len()), 0);
        self.meshes.push(mesh);
        self.meshes.len() - 1
    }

    #[inline(always)]
    fn write(&mut self, slot: u32, centre: P, radius: P::Coordinate) {
        for axis in 0..P::AXES {
            self.coordinates[axis][slot as usize] = centre[axis];
        }
        if let Some(own) = self.radii.get_mut(slot as usize) {
            *own = radius;
        }
    }

    /// Sets the number of slots. New ones are holes.
    fn resize_slots(&mut self, len: usize) {
        assert!(len < MESH_BIT as usize, "a spatial index has too many entities");
        for coordinates in &mut self.coordinates[..P::AXES] {
            coordinates.resize(len, Coordinate::NAN);
        }
        self.radii.resize(if self.has_radii { len } else { 0 }, Coordinate::ZERO);
        self.entities.resize(len, Entity::DANGLING);
    }

    /// Gives an entity a slot in a cell, and leaves its coordinates to the caller.
    fn claim_slot(&mut self, entity: Entity, mesh: usize, cell: usize) -> u32 {
        let first_loose = match self.extra(cell) {
            Some(Extra::Loose(first)) => Some(first),
            _ => None,
        };
        // A pile has to stay sorted.
        let searched = if self.meshes[mesh].is_pile { 0 } else { CROWD };
        let mut sorted = (self.starts[cell]..self.starts[cell + 1]).take(searched);
        let hole = sorted
            .find(|slot| self.is_hole(*slot))
            .or_else(|| self.chain(first_loose?).take(4).find(|slot| self.is_hole(*slot)));
        let slot = hole.unwrap_or(self.entities.len() as u32);
        if hole.is_some() {
            self.wear -= HOLE_WEAR;
        } else {
            let depth = first_loose.and_then(|slot| self.link(slot)).map_or(0, |it| it.depth + 1);
            // Searches for each of a long chain's entities would take the square of its length.
            self.wear += LOOSE_WEAR + depth as usize / 16;
            self.resize_slots(slot as usize + 1);
            self.links.push(Link {
                cell: cell as u32,
                next: first_loose.unwrap_or(NOWHERE),
                depth,
            });
            self.set_extra(mesh, cell, slot);
        }
        self.entities[slot as usize] = entity;
        self.has_far_indexes |= has_far_index(entity);
        self.len += 1;
        slot
    }
}

impl<P: Point> Structure for Space<P> {
    type Place = Ball<P>;

    fn origin() -> Ball<P> {
        Ball { centre: P::default(), radius: Coordinate::ZERO }
    }

    fn blank(&self) -> Self {
        Self::new(self.periods, self.has_radii)
    }

    fn insert(&mut self, entity: Entity, ball: Ball<P>) -> u32 {
        let Some(centre) = self.periods.reduce(ball.centre) else { return NOWHERE };
        let (mesh, cell) = self.admit(centre, ball.proper_radius());
        let slot = self.claim_slot(entity, mesh, cell);
        self.write(slot, centre, ball.proper_radius());
        slot
    }

    #[inline]
    fn remove(&mut self, _: Entity, slot: u32) {
        self.coordinates[0][slot as usize] = Coordinate::NAN;
        self.len -= 1;
        self.wear += HOLE_WEAR;
    }

    #[inline]
    fn relocate(&mut self, entity: Entity, mut slot: u32, ball: Ball<P>) -> u32 {
        let Some(centre) = self.periods.reduce(ball.centre) else {
            self.remove(entity, slot);
            return NOWHERE;
        };
        let (mesh, cell) = self.admit(centre, ball.proper_radius());
        let stays = match self.link(slot) {
            Some(link) => link.cell as usize == cell,
            None => {
                (self.starts[cell]..self.starts[cell + 1]).contains(&slot)
                    && !self.meshes[mesh].is_pile
            }
        };
        if !stays {
            self.remove(entity, slot);
            slot = self.claim_slot(entity, mesh, cell);
        }
        self.write(slot, centre, ball.proper_radius());
        slot
    }

    fn changes_per_rebuild(&self) -> usize {
        self.len / 4
    }

    #[inline]
    fn is_worn(&self) -> bool {
        self.wear > self.len + 64
    }

    fn rebuild(&mut self, entities: &[Entity], balls: &[Ball<P>], slots: &mut [u32]) {
        self.build(entities, balls, slots);
    }
}

impl<P: Point> fmt::Debug for Space<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Space").field("len", &self.len).finish_non_exhaustive()
    }
}
