//! Running one system without a schedule.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::panic::resume_unwind;
use std::sync::Arc;

use super::callable::{AsSystem, Prepare, Runnable, Signature, prepare, system_name};
use super::memory::Identity;
use super::{Access, IntoSystems, Outcome};
use crate::base::error::Result;
use crate::world::World;
use crate::world::staging::Report;

impl World {
    /// Runs one system on this thread, then a barrier, whose report it returns.
    ///
    /// The system need not be `Send`, and a closure may borrow. The world remembers it by its type,
    /// so the next call goes on with the same `Local`s, events and changes. [`Time`](super::Time)
    /// stands still.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # #[derive(Component)] struct Hull(u32);
    /// let mut world = World::new();
    /// world.run(|mut commands: Commands| _ = commands.spawn(Hull(3)))?;
    ///
    /// let mut total = 0;
    /// world.run(|hulls: Query<&Hull>| total = hulls.iter().map(|hull| hull.0).sum())?;
    /// assert_eq!(total, 3);
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn run<S, M>(&mut self, system: S) -> Result<Report>
    where
        S: IntoSystems<M>,
        M: Signature<S, Output: Outcome>,
    {
        self.recover();
        let system = &mut AsSystem::<S, M>(system, PhantomData);
        let (access, prepare) = (Access::of::<M::Params>, prepare::<M::Params>);
        // SAFETY: all of these are of this system. Its signature is part of the type, as one type
        // may be callable in several ways.
        unsafe { self.run_once(system, typeid::of::<(S, M)>(), type_name::<S>(), access, prepare) }
    }

    /// # Safety
    /// The other arguments describe `system`.
    unsafe fn run_once(
        &mut self,
        system: &mut dyn Runnable,
        id: TypeId,
        path: &str,
        access: fn() -> Access,
        prepare: Prepare,
    ) -> Result<Report> {
        let (record, alone) = match *self.systems.once.get(id) {
            Some(known) => known,
            None => self.admit(id, &system_name(path), &access())?,
        };
        self.prepare_system(record, prepare);
        self.ensure_time();
        let now = self.storage.clock.take_ticks(1);
        let was_shown = std::mem::take(&mut self.storage.revisions.shown);
        let memory = self.systems.memory_mut(record);
        // A system that runs alone has its memory with it, so the world's state lacks that meanwhile.
        let remembers = memory.looks_for_changes || !memory.locals.is_empty();
        let hold = alone.then(|| self.activity.hold(remembers));
        // SAFETY: the access was checked and the record prepared, and nothing else is running.
        let outcome = unsafe {
            if alone {
                self.run_alone(system, record, now)
            } else {
                self.run_shared(system, record, now)
            }
        };
        drop(hold);
        self.storage.revisions.shown = was_shown;
        let error = outcome.failure.map(|failure| {
            failure.into_error(&system_name(path)).unwrap_or_else(|payload| resume_unwind(payload))
        });
        let report = self.flush();
        self.logs.enforce_limit();
        error.map_or(report, Err)
    }

    fn admit(&mut self, id: TypeId, name: &str, access: &Access) -> Result<(usize, bool)> {
        access.check(name)?;
        let identity = Identity { name: format!("World::run/{name}").into(), presentation: false };
        let known = (self.systems.claim(&identity, id, &Arc::new(())), access.runs_alone());
        *self.systems.once.get_or_insert(id) = Some(known);
        Ok(known)
    }
}
