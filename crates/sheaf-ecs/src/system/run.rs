//! Running one system on a world: beside others, alone, or without a schedule.

#![allow(unsafe_code)]

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use super::callable::{
    AsSystem, Failure, Prepare, RunResult, Runnable, Signature, prepare, system_name,
};
use super::memory::{Memory, SystemName};
use super::{Access, Context, IntoSystems, Outcome};
use crate::base::error::Result;
use crate::base::memory::Now;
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
        self.guard();
        let system = &mut AsSystem::<S, M>(system, PhantomData);
        let access = Access::of::<M::Params>;
        let prepare = prepare::<M::Params>;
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
        let (record, alone) = match *self.systems().once.get(id) {
            Some(known) => known,
            None => self.admit(id, &system_name(path), &access())?,
        };
        self.prepare_system(record, prepare);
        self.ensure_time();
        let now = self.guard().take_ticks(1);
        let was_shown = std::mem::take(&mut self.guard().revisions_mut().shown);
        let memory = self.guard().systems_mut().memory_mut(record);
        // A system that runs alone has its memory with it, so the world's state lacks that meanwhile.
        let remembers = memory.looks_for_changes || !memory.locals.is_empty();
        let hold = alone.then(|| self.activity().hold(remembers));
        // SAFETY: the access was checked and the record prepared, and nothing else is running.
        let outcome = unsafe {
            match alone {
                true => self.run_alone(system, record, now),
                false => self.run_shared(system, record, now),
            }
        };
        drop(hold);
        self.guard().revisions_mut().shown = was_shown;
        let error = outcome.failure.map(|failure| {
            failure.into_error(&system_name(path)).unwrap_or_else(|payload| resume_unwind(payload))
        });
        let report = self.flush();
        self.guard().systems_mut().logs.enforce_limit();
        error.map_or(report, Err)
    }

    fn admit(&mut self, id: TypeId, name: &str, access: &Access) -> Result<(usize, bool)> {
        access.check(name)?;
        let identity =
            SystemName { name: format!("World::run/{name}").into(), presentation: false };
        let known =
            (self.guard().systems_mut().claim(&identity, id, &Arc::new(())), access.runs_alone());
        *self.guard().systems_mut().once.get_or_insert(id) = Some(known);
        Ok(known)
    }

    /// Runs a system that others may be running beside.
    ///
    /// # Safety
    /// `record` was prepared for `system`, whose access passed its check and does not need to run
    /// alone. The world is borrowed mutably by the caller, which meanwhile runs nothing that
    /// conflicts with the system, and nothing else with this record.
    #[inline]
    pub(super) unsafe fn run_shared(
        &self,
        system: &mut dyn Runnable,
        record: usize,
        now: Now,
    ) -> RunResult {
        // SAFETY: nothing else uses the record, the system clashes with nothing that is running, and
        // one that shares the world never writes through the pointer to it.
        unsafe {
            let memory = self.systems().records[record].memory.lend();
            memory.run(system, std::ptr::from_ref(self).cast_mut(), now)
        }
    }

    /// Runs a system that can reach all of the world. Its memory is moved out meanwhile.
    ///
    /// # Safety
    /// `record` was prepared for `system`, whose access passed its check.
    pub(super) unsafe fn run_alone(
        &mut self,
        system: &mut dyn Runnable,
        record: usize,
        now: Now,
    ) -> RunResult {
        let epoch = self.guard().systems_mut().epoch();
        let stand_in = Memory { lent: Some(epoch), ..Memory::default() };
        let mut memory = std::mem::replace(self.guard().systems_mut().memory_mut(record), stand_in);
        // SAFETY: the memory was prepared for the system, and the world is borrowed mutably.
        let outcome = unsafe { memory.run(system, self, now) };
        // The system may have put another world in this one's place.
        if self.systems().epoch == epoch {
            *self.guard().systems_mut().memory_mut(record) = memory;
        } else if let Some(own) =
            self.guard().systems_mut().records.get_mut(record).map(|own| own.memory.get_mut())
            && own.lent == Some(epoch)
        {
            // The system restored a snapshot, after which systems are prepared anew.
            *own = Memory { cache: None, ..memory };
        }
        outcome
    }
}

impl Memory {
    /// # Safety
    /// As for [`Runnable::run`].
    #[inline]
    unsafe fn run(&mut self, system: &mut dyn Runnable, world: *mut World, now: Now) -> RunResult {
        let locals = &raw mut self.locals;
        let context = Context { world, locals, since: self.last_run, now, borrow: PhantomData };
        let states = self.cache.as_deref_mut().expect("the record was prepared");
        // SAFETY: the states were prepared for this system, and nothing lent clashes with it.
        let outcome = catch_unwind(AssertUnwindSafe(|| unsafe { system.run(states, context) }));
        let turn = outcome.unwrap_or_else(|payload| Err(Failure::Panic(payload)).into());
        // A system that did not get to its end is shown the same changes again.
        if matches!(turn.failure.as_deref(), None | Some(Failure::Returned(_))) {
            self.last_run = now.tick;
        }
        turn
    }
}
