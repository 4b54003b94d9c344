//! Adding a grid to a world, and the views of it.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use super::detached::Detached;
use super::follower::Sources;
use super::index::{IndexName, Mover, View, Writer, moving_methods};
use super::lattice::Lattice;
use super::occupancy::Occupancy;
use super::source::{self, ByFields, Source};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::name::Short;
use crate::storage::bundle::Refs;
use crate::storage::component::{Component, ComponentId};
use crate::world::World;

/// The entities that have `C`, by the cell in `D` dimensions that it gives. It comes from
/// [`World::grid`] or is a system's parameter, and is up to date for as long as it is held. It
/// dereferences to [`Occupancy`], which has the searches.
///
/// [`Disabled`](crate::Disabled) entities are included.
pub struct Grid<'w, C, const D: usize = 2> {
    view: View<'w, Occupancy<D>>,
    component: PhantomData<fn(C)>,
}

/// A [`Grid`] that also writes `C`, so that each search sees the moves before it. It comes from
/// [`World::grid_mut`] or is a system's parameter.
pub struct GridMut<'w, C: Component, const D: usize = 2> {
    mover: Mover<'w, C, Occupancy<D>>,
}

/// The options of a grid, from [`World::define_grid`].
#[must_use = "the grid is not added until `register` is called"]
pub struct GridBuilder<'w, C, const D: usize = 2> {
    world: &'w mut World,
    position: Result<Arc<dyn Source<[i32; D]>>>,
    /// The component of a grid by fields.
    id: Option<ComponentId>,
    lattice: Lattice<D>,
    component: PhantomData<fn(C)>,
}

#[inline]
fn name<C: 'static, const D: usize>(component: Option<&str>) -> IndexName<'_> {
    let describe = |name: Option<&str>| {
        let own = Short(type_name::<C>()).to_string();
        format!("grid of `{}` in {D} dimensions", name.unwrap_or(&own))
    };
    IndexName { view: TypeId::of::<(C, [i32; D])>(), component, describe }
}

impl World {
    /// Puts the entities that have `C` on a grid with `size` cells along each of two or three axes,
    /// numbered from 0. The `cell` must depend on the value alone. Writes cost no more for it: the
    /// work is done by [`grid`](Self::grid).
    ///
    /// Fails if the world has such a grid of `C` already.
    pub fn add_grid<C: Component, const D: usize>(
        &mut self,
        size: [i32; D],
        cell: impl Fn(&C) -> [i32; D] + Send + Sync + 'static,
    ) -> Result<()> {
        self.define_grid(size, cell).register()
    }

    /// As [`add_grid`](Self::add_grid), with options.
    pub fn define_grid<C: Component, const D: usize>(
        &mut self,
        size: [i32; D],
        cell: impl Fn(&C) -> [i32; D] + Send + Sync + 'static,
    ) -> GridBuilder<'_, C, D> {
        let position = Ok(source::typed(move |value, place: &mut [i32; D]| *place = cell(value)));
        let lattice = Lattice { size, wraps: false };
        GridBuilder { world: self, position, id: None, lattice, component: PhantomData }
    }

    /// As [`define_grid`](Self::define_grid), for a component that is known by id. There is a field
    /// for each axis. Each is one of the component's [`plain_fields`](crate::ComponentInfo::plain_fields), and
    /// holds numbers of any type, which are rounded down. NaN counts as the lowest `i32`.
    pub fn define_grid_by_fields<const D: usize>(
        &mut self,
        size: [i32; D],
        component: ComponentId,
        fields: &[&str],
    ) -> GridBuilder<'_, ByFields, D> {
        let store = |cell: &mut [i32; D], axis: usize, number: f64| {
            cell[axis] = number.floor().max(i32::MIN.into()) as i32;
        };
        let position = source::coordinates(self, component, fields, D, store);
        let lattice = Lattice { size, wraps: false };
        GridBuilder { world: self, position, id: Some(component), lattice, component: PhantomData }
    }

    /// Removes the grid of `C`, and says whether there was one.
    pub fn remove_grid<C: Component, const D: usize>(&mut self) -> bool {
        self.guard().indexes_mut().remove(name::<C, D>(None).id())
    }

    /// Brings the grid of `C` up to date and lends it. Fails if it was not added.
    ///
    /// This checks the stamp of every chunk of `C`, and reads only those written since the last
    /// call. For many searches, call it once.
    pub fn grid<C: Component, const D: usize>(&self) -> Result<Grid<'_, C, D>> {
        Grid::new(self, None)
    }

    /// As [`grid`](Self::grid), for one that was defined by fields.
    pub fn grid_by_id<const D: usize>(
        &self,
        component: ComponentId,
    ) -> Result<Grid<'_, ByFields, D>> {
        Grid::new(self, Some(source::name_of(self, component)?))
    }

    /// As [`grid`](Self::grid), with the right to move entities.
    pub fn grid_mut<C: Component, const D: usize>(&mut self) -> Result<GridMut<'_, C, D>> {
        // A leaked transaction is rolled back before the grid is read.
        let world = self.guard();
        let index = name::<C, D>(None).find(&world)?.clone();
        Ok(GridMut { mover: Mover::new(index, world.query_mut().with()) })
    }
}

impl<C: 'static, const D: usize> GridBuilder<'_, C, D> {
    /// Makes the grid go round along every axis. Cells outside count as the same ones inside.
    pub fn wrapping(mut self) -> Self {
        self.lattice.wraps = true;
        self
    }

    /// Adds the grid. Fails if it has no cells or more than 2²⁸, or if the world has it already.
    pub fn register(self) -> Result<()> {
        let sources = Sources { position: self.position?, radius: None };
        Lattice::count(self.lattice.size)
            .map_err(|it| Error::InvalidSpace { problem: it.into() })?;
        let component = self.id.map(|id| source::name_of(self.world, id).map(str::to_owned));
        let component = component.transpose()?;
        name::<C, D>(component.as_deref()).add(self.world, sources, Occupancy::new(self.lattice))
    }
}

impl<'w, C: 'static, const D: usize> Grid<'w, C, D> {
    fn new(world: &'w World, component: Option<&str>) -> Result<Self> {
        let index = name::<C, D>(component).find(world)?;
        Ok(Self { view: index.view(world.storage()), component: PhantomData })
    }

    /// A copy that no longer follows the world. O(entities + cells).
    pub fn detach(&self) -> Detached<Occupancy<D>> {
        self.view.detach()
    }
}

impl<'w, C: Component, const D: usize> GridMut<'w, C, D> {
    pub(crate) fn new(world: &World, values: Writer<'w, C>) -> Result<Self> {
        Ok(Self { mover: Mover::new(name::<C, D>(None).find(world)?.clone(), values) })
    }

    moving_methods!();
}

impl<C, const D: usize> Deref for Grid<'_, C, D> {
    type Target = Occupancy<D>;

    #[inline(always)]
    fn deref(&self) -> &Occupancy<D> {
        &self.view.structure
    }
}

impl<C: Component, const D: usize> Deref for GridMut<'_, C, D> {
    type Target = Occupancy<D>;

    #[inline(always)]
    fn deref(&self) -> &Occupancy<D> {
        &self.mover.structure
    }
}

impl<C, const D: usize> fmt::Debug for Grid<'_, C, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Occupancy::fmt(self, f)
    }
}

impl<C: Component, const D: usize> fmt::Debug for GridMut<'_, C, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Occupancy::fmt(self, f)
    }
}

impl<C, const D: usize> fmt::Debug for GridBuilder<'_, C, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GridBuilder").finish_non_exhaustive()
    }
}
