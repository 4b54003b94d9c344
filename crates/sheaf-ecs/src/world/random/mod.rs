//! Seeded randomness, and telling the `Random` resource which system is drawing from it.

#[cfg(feature = "random")]
mod resource;
#[cfg(feature = "random")]
mod stream;

#[cfg(feature = "random")]
use std::any::Any;
use std::sync::atomic::AtomicBool;

#[cfg(feature = "random")]
pub use {resource::Random, stream::RandomStream};

use super::World;
use super::staging::Activity;
use crate::storage::resource::Resource;

/// The stable name of the `Random` resource.
#[cfg(any(feature = "random", feature = "scene"))]
pub(crate) const RANDOM: &str = "sheaf::Random";

/// What is running in a world, as far as its streams of random numbers depend on that.
#[derive(Default)]
#[cfg_attr(not(feature = "random"), allow(dead_code))]
pub(crate) struct Occasion {
    /// The key of the system that has the whole world, or 0.
    pub(crate) system: u64,
    /// What tells the frame from others. It is 0 between frames and in fixed steps, since peers in
    /// lockstep have different frames.
    pub(crate) frame: u64,
    /// Whether the resource was lent since this was last cleared. Loans to observers do not count,
    /// since one that only presents must leave no trace in the state.
    pub(crate) was_lent: AtomicBool,
}

/// Where a `Res<Random>` keeps its own copy of the resource, since other systems read that meanwhile.
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct RandomCopy(#[cfg(feature = "random")] Option<Box<Random>>);

/// Other resources compile to nothing here, also in a debug build.
#[cfg(feature = "random")]
const fn may_be_random<R: Resource>() -> bool {
    use crate::storage::component::stable_hash;
    matches!(R::ABILITIES.name, Some(name) if stable_hash(name) == stable_hash(RANDOM))
}

#[cfg_attr(not(feature = "random"), allow(unused_variables))]
impl Occasion {
    /// Prepares a resource for whoever has the whole world.
    #[inline(always)]
    pub(crate) fn lend<R: Resource>(&self, resource: &R, activity: &Activity) {
        self.lend_to(self.system, resource, activity);
    }

    /// Prepares a resource that no other system is using.
    #[inline(always)]
    pub(crate) fn lend_to<R: Resource>(&self, system: u64, resource: &R, activity: &Activity) {
        #[cfg(feature = "random")]
        if const { may_be_random::<R>() }
            && let Some(random) = (resource as &dyn Any).downcast_ref::<Random>()
        {
            random.lend_to(system, self, activity);
        }
    }

    /// What a system sees of a resource that others may be reading.
    #[inline(always)]
    pub(crate) fn share_with<'a, R: Resource>(
        &self,
        system: u64,
        resource: &'a R,
        copy: &'a mut RandomCopy,
        activity: &Activity,
    ) -> &'a R {
        #[cfg(feature = "random")]
        if const { may_be_random::<R>() }
            && let Some(random) = (resource as &dyn Any).downcast_ref::<Random>()
        {
            let copy = &mut **copy.0.get_or_insert_default();
            copy.clone_from(random);
            copy.lend_to(system, self, activity);
            return (copy as &dyn Any).downcast_ref().expect("the resource is `Random`");
        }
        resource
    }
}

impl World {
    /// It is no state, so changing it needs no guard.
    #[inline(always)]
    pub(crate) fn occasion_mut(&mut self) -> &mut Occasion {
        &mut self.occasion
    }
}
