//! Adding a spatial index to a world, and the views of it.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use super::detached::Detached;
use super::follower::Sources;
use super::index::{IndexName, Mover, View, Writer, moving_methods};
use super::point::{Coordinate, Periods, Point, on_all_axes};
use super::points::{Ball, Space};
use super::source::{self, ByFields};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::name::Short;
use crate::storage::bundle::Refs;
use crate::storage::component::{Component, ComponentId};
use crate::world::World;

/// The entities that have `C`, by the point `P` that it gives. It comes from
/// [`World::spatial_index`] or is a system's parameter, and is up to date for as long as it is held.
/// It dereferences to [`Space`], which has the searches.
///
/// `R` is the component with the [radius](SpatialIndexBuilder::radius), if that is another one.
/// [`Disabled`](crate::Disabled) entities are included.
pub struct SpatialIndex<'w, C, P: Point, R = C> {
    view: View<'w, Space<P>>,
    components: PhantomData<fn(C, R)>,
}

/// A [`SpatialIndex`] that also writes `C`, so that each search sees the moves before it. It comes
/// from [`World::spatial_index_mut`] or is a system's parameter.
pub struct SpatialIndexMut<'w, C: Component, P: Point, R = C> {
    mover: Mover<'w, C, Space<P>>,
    radius: PhantomData<fn(R)>,
}

/// The options of a spatial index, from [`World::define_spatial_index`].
#[must_use = "the index is not added until `register` is called"]
pub struct SpatialIndexBuilder<'w, C, P: Point, R = C> {
    world: &'w mut World,
    sources: Result<Sources<Ball<P>>>,
    /// The component of an index by fields.
    component: Option<ComponentId>,
    periods: Periods<P>,
    components: PhantomData<fn(C, R)>,
}

#[inline]
fn name<C: 'static, P: Point, R: 'static>(component: Option<&str>) -> IndexName<'_> {
    let describe = |name: Option<&str>| {
        let own = Short(type_name::<C>()).to_string();
        let index =
            format!("spatial index of `{}` by `{}`", name.unwrap_or(&own), type_name::<P>());
        if TypeId::of::<R>() == TypeId::of::<C>() {
            return index;
        }
        format!("{index} with radii from `{}`", Short(type_name::<R>()))
    };
    IndexName { view: TypeId::of::<(C, P, R)>(), component, describe }
}

impl World {
    /// Indexes the entities that have `C` by the point that `position` derives from it, which must
    /// depend on the value alone. Writes cost no more for it: the work is done by
    /// [`spatial_index`](Self::spatial_index).
    ///
    /// Fails if the world has an index of `C` by the same type of point.
    pub fn add_spatial_index<C: Component, P: Point>(
        &mut self,
        position: impl Fn(&C) -> P + Send + Sync + 'static,
    ) -> Result<()> {
        self.define_spatial_index(position).register()
    }

    /// As [`add_spatial_index`](Self::add_spatial_index), with options.
    pub fn define_spatial_index<C: Component, P: Point>(
        &mut self,
        position: impl Fn(&C) -> P + Send + Sync + 'static,
    ) -> SpatialIndexBuilder<'_, C, P> {
        let position =
            source::typed(move |value, ball: &mut Ball<P>| ball.centre = position(value));
        SpatialIndexBuilder::new(self, Ok(Sources { position, radius: None }), None)
    }

    /// As [`define_spatial_index`](Self::define_spatial_index), for a component that is known by id.
    /// There is a field for each axis. Each is one of the component's
    /// [`plain_fields`](crate::ComponentInfo::plain_fields), and holds numbers of any type.
    pub fn define_spatial_index_by_fields<P: Point>(
        &mut self,
        component: ComponentId,
        fields: &[&str],
    ) -> SpatialIndexBuilder<'_, ByFields, P> {
        let store =
            |ball: &mut Ball<P>, axis, number| ball.centre[axis] = Coordinate::narrow(number);
        let position = source::coordinates(self, component, fields, P::AXES, store);
        let sources = position.map(|position| Sources { position, radius: None });
        SpatialIndexBuilder::new(self, sources, Some(component))
    }

    /// Removes the spatial index of `C` by `P`, and says whether there was one. `R` is the component
    /// with the radius, or `C` again.
    pub fn remove_spatial_index<C: Component, P: Point, R: Component>(&mut self) -> bool {
        self.guard().indexes_mut().remove(name::<C, P, R>(None).id())
    }

    /// Brings the spatial index of `C` by `P` up to date and lends it. Fails if it was not added.
    ///
    /// This checks the stamp of every chunk of `C`, and reads only those written since the last
    /// call. For many searches, call it once.
    pub fn spatial_index<C: Component, P: Point>(&self) -> Result<SpatialIndex<'_, C, P>> {
        self.spatial_index_with_radii()
    }

    /// As [`spatial_index`](Self::spatial_index), for one whose radii are in the component `R`.
    pub fn spatial_index_with_radii<C: Component, P: Point, R: Component>(
        &self,
    ) -> Result<SpatialIndex<'_, C, P, R>> {
        SpatialIndex::new(self, None)
    }

    /// As [`spatial_index`](Self::spatial_index), for one that was defined by fields.
    pub fn spatial_index_by_id<P: Point>(
        &self,
        component: ComponentId,
    ) -> Result<SpatialIndex<'_, ByFields, P>> {
        SpatialIndex::new(self, Some(source::name_of(self, component)?))
    }

    /// As [`spatial_index`](Self::spatial_index), with the right to move entities.
    pub fn spatial_index_mut<C: Component, P: Point>(
        &mut self,
    ) -> Result<SpatialIndexMut<'_, C, P>> {
        // A leaked transaction is rolled back before the index is read.
        let world = self.guard();
        let index = name::<C, P, C>(None).find(&world)?.clone();
        Ok(SpatialIndexMut {
            mover: Mover::new(index, world.query_mut().with()),
            radius: PhantomData,
        })
    }
}

impl<'w, C: 'static, P: Point, R: 'static> SpatialIndexBuilder<'w, C, P, R> {
    fn new(
        world: &'w mut World,
        sources: Result<Sources<Ball<P>>>,
        component: Option<ComponentId>,
    ) -> Self {
        Self { world, sources, component, periods: Periods::open(), components: PhantomData }
    }

    /// Makes the space go round, from 0 to `size` along each axis. An infinite size leaves its axis
    /// open. Positions outside count as the same place inside.
    pub fn wrapping(self, size: P) -> Self {
        Self { periods: Periods::new(size), ..self }
    }

    /// Adds the index. Fails if a size is not positive, or if the world has this index already.
    pub fn register(self) -> Result<()> {
        let sources = self.sources?;
        let size = self.periods.size;
        if !on_all_axes::<P>(|axis| size[axis] > Coordinate::ZERO) {
            let problem = format!(
                "a space cannot wrap at {size:?}\n\
                 help: give each axis a positive size, or an infinite one to leave it open"
            );
            return Err(Error::InvalidSpace { problem: problem.into() });
        }
        let component = self.component.map(|id| source::name_of(self.world, id).map(str::to_owned));
        let component = component.transpose()?;
        let blank = Space::new(self.periods, sources.radius.is_some());
        name::<C, P, R>(component.as_deref()).add(self.world, sources, blank)
    }
}

impl<'w, C: Component, P: Point> SpatialIndexBuilder<'w, C, P> {
    /// Makes the entities balls, whose radius comes from `C` or from another component. An entity
    /// that lacks that component is a point, as is one whose radius is negative or NaN.
    pub fn radius<R: Component>(
        self,
        radius: impl Fn(&R) -> P::Coordinate + Send + Sync + 'static,
    ) -> SpatialIndexBuilder<'w, C, P, R> {
        let radius =
            Some(source::typed(move |value, ball: &mut Ball<P>| ball.radius = radius(value)));
        let sources = self.sources.map(|sources| Sources { radius, ..sources });
        SpatialIndexBuilder::new(self.world, sources, None).wrapping(self.periods.size)
    }
}

impl<P: Point> SpatialIndexBuilder<'_, ByFields, P> {
    /// Makes the entities balls, whose radius is another field of the same component.
    pub fn radius_field(mut self, field: &str) -> Self {
        if let (Ok(sources), Some(component)) = (&mut self.sources, self.component) {
            let store = |ball: &mut Ball<P>, _, number| ball.radius = Coordinate::narrow(number);
            match source::coordinates(self.world, component, &[field], 1, store) {
                Ok(radius) => sources.radius = Some(radius),
                Err(error) => self.sources = Err(error),
            }
        }
        self
    }
}

impl<'w, C: 'static, P: Point, R: 'static> SpatialIndex<'w, C, P, R> {
    fn new(world: &'w World, component: Option<&str>) -> Result<Self> {
        let index = name::<C, P, R>(component).find(world)?;
        Ok(Self { view: index.view(world.storage()), components: PhantomData })
    }

    /// A copy that no longer follows the world. O(entities).
    pub fn detach(&self) -> Detached<Space<P>> {
        self.view.detach()
    }
}

impl<'w, C: Component, P: Point, R: Component> SpatialIndexMut<'w, C, P, R> {
    /// Nothing may be writing `R`.
    pub(crate) fn new(world: &World, values: Writer<'w, C>) -> Result<Self> {
        let index = name::<C, P, R>(None).find(world)?.clone();
        Ok(Self { mover: Mover::new(index, values), radius: PhantomData })
    }

    moving_methods!();
}

impl<C, P: Point, R> Deref for SpatialIndex<'_, C, P, R> {
    type Target = Space<P>;

    #[inline(always)]
    fn deref(&self) -> &Space<P> {
        &self.view.structure
    }
}

impl<C: Component, P: Point, R> Deref for SpatialIndexMut<'_, C, P, R> {
    type Target = Space<P>;

    #[inline(always)]
    fn deref(&self) -> &Space<P> {
        &self.mover.structure
    }
}

impl<C, P: Point, R> fmt::Debug for SpatialIndex<'_, C, P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Space::fmt(self, f)
    }
}

impl<C: Component, P: Point, R> fmt::Debug for SpatialIndexMut<'_, C, P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Space::fmt(self, f)
    }
}

impl<C, P: Point, R> fmt::Debug for SpatialIndexBuilder<'_, C, P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SpatialIndexBuilder").finish_non_exhaustive()
    }
}
