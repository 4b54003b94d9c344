//! Running one system on a world: beside others, alone, or without a schedule.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::callable::{
    AsFunction, AsSystem, Failure, RunResult, Runnable, Signature, SystemType, system_name,
};
use super::event::EndedRun;
use super::memory::Memory;
use super::one_off::Admission;
use super::{Context, IntoSystems, Outcome, Time};
use crate::base::error::{Error, Result};
use crate::base::memory::Now;
use crate::world::World;
use crate::world::staging::Report;
use crate::world::staging::Seated;

impl World {
    /// Runs one system on this thread, then a barrier, whose report it returns.
    ///
    /// The system need not be `Send`, and a closure may borrow. The world remembers it by its type,
    /// so the next call goes on with the same `Local`s, events and changes. [`Time`](super::Time)
    /// stands still.
    ///
    /// A system that has no `Commands` or `&mut World`, and writes only what is transient, only
    /// *watches*: its memory is outside the state, as a presentation's is, and no barrier follows.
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
        let kind = SystemType::of::<S, M>();
        // SAFETY: the type is that of this system.
        unsafe { self.run_once(system, &kind) }
    }

    /// As [`run`](Self::run), for a system that returns any value that borrows nothing from the world.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// # #[derive(Component)] struct Hull(u32);
    /// let mut world = World::new();
    /// let ship = world.call(|mut commands: Commands| commands.spawn(Hull(3)))?;
    /// assert_eq!(world.get::<Hull>(ship)?.0, 3);
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    pub fn call<S, M>(&mut self, system: S) -> Result<M::Output>
    where
        S: IntoSystems<M>,
        M: Signature<S>,
    {
        self.guard();
        let mut system = AsFunction::<S, M>(system, None);
        // SAFETY: the type is that of this system.
        let report = unsafe { self.run_once(&mut system, &SystemType::of::<S, M>()) }?;
        self.keep_report(report);
        Ok(system.1.expect("a system that did not fail has returned"))
    }

    /// # Safety
    /// `kind` describes `system`.
    unsafe fn run_once(&mut self, system: &mut dyn Runnable, kind: &SystemType) -> Result<Report> {
        // Transient entities are hidden whenever the simulation's own code runs.
        let is_nested = self.storage().visibility.hides_transients();
        let admission = self.admit(kind, is_nested)?;
        let is_shown = admission.watches && !is_nested;
        let outcome = self.hiding_transients(!is_shown, |world| {
            // SAFETY: the system is the one that was admitted.
            let failure = unsafe { world.run_admitted(system, admission, is_shown) };
            let error = failure.map(|failure| {
                let name = system_name(kind.path);
                failure.into_error(&name).unwrap_or_else(|payload| resume_unwind(payload))
            });
            let report = if admission.watches { Ok(Report::default()) } else { world.flush() };
            error.map_or(report, Err)
        });
        let losses = match admission.watches {
            true => self.end_watching(&self.one_off(kind, is_nested).owner.clone()),
            false => self.end_one_off(),
        };
        outcome.and_then(|report| losses.into_iter().next().map_or(Ok(report), Err))
    }

    /// # Safety
    /// `system` has just been given this admission.
    unsafe fn run_admitted(
        &mut self,
        system: &mut dyn Runnable,
        admission: Admission,
        is_shown: bool,
    ) -> Option<Box<Failure>> {
        let Admission { record, alone, watches, .. } = admission;
        let had_time = self.has_resource::<Time>();
        self.ensure_time();
        let now = self.guard().take_ticks(1);
        let was_shown = std::mem::replace(&mut self.guard().revisions_mut().shown, is_shown);
        if watches {
            self.begin_watching();
        }
        // A system that runs alone has its memory with it, so the world's state lacks that meanwhile.
        let remembers = self.systems().records[record].identity.is_state;
        let hold = alone.then(|| self.activity().hold(remembers));
        #[cfg(feature = "random")]
        let was_lent = {
            let key = self.key_of_one_off(admission.key);
            self.guard().systems_mut().memory_mut(record).key = key;
            std::mem::take(&mut self.occasion_mut().was_lent)
        };
        // SAFETY: the access was checked and the record prepared, and nothing else is running.
        let outcome = unsafe {
            match alone {
                true => self.run_alone(system, record, now),
                false => self.run_shared(system, record, now, Seated::default()),
            }
        };
        drop(hold);
        #[cfg(feature = "random")]
        if std::mem::replace(&mut self.occasion_mut().was_lent, was_lent).into_inner() && !watches {
            self.count_one_off();
        }
        self.guard().revisions_mut().shown = was_shown;
        if watches && !had_time {
            self.remove_unused_time();
        }
        outcome.failure
    }

    fn end_one_off(&mut self) -> Vec<Error> {
        match self.guard().systems_mut().logs.bound() {
            true => self.attend_to_readers(EndedRun::Simulation),
            false => Vec::new(),
        }
    }

    /// Runs a system that others may be running beside.
    ///
    /// # Safety
    /// `record` was prepared for `system`, whose access passed its check and does not need to run
    /// alone. The world is borrowed mutably by the caller, which meanwhile runs nothing that
    /// conflicts with the system, and nothing else with this record, or that stages with this seat
    /// or this queue.
    #[inline(always)]
    pub(super) unsafe fn run_shared(
        &self,
        system: &mut dyn Runnable,
        record: usize,
        now: Now,
        seated: Seated,
    ) -> RunResult {
        // SAFETY: nothing else uses the record, the system clashes with nothing that is running, and
        // one that shares the world never writes through the pointer to it.
        unsafe {
            let memory = self.systems().records[record].memory.lend();
            memory.run(system, std::ptr::from_ref(self).cast_mut(), now, seated)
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
        let outer = std::mem::replace(&mut self.occasion_mut().system, memory.key);
        // SAFETY: the memory was prepared for the system, and the world is borrowed mutably.
        let outcome = unsafe { memory.run(system, self, now, Seated::default()) };
        self.occasion_mut().system = outer;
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
    #[inline(always)]
    unsafe fn run(
        &mut self,
        system: &mut dyn Runnable,
        world: *mut World,
        now: Now,
        seated: Seated,
    ) -> RunResult {
        let locals = &raw mut self.locals;
        let has_asked = *self.asks.get_mut();
        let since = self.last_run;
        let asks = &self.asks;
        let key = self.key;
        let borrow = PhantomData;
        let context = Context { world, locals, since, asks, has_asked, now, seated, key, borrow };
        let states = self.cache.as_deref_mut().expect("the record was prepared");
        // SAFETY: the states were prepared for this system, and nothing lent clashes with it.
        let outcome = catch_unwind(AssertUnwindSafe(|| unsafe { system.run(states, context) }));
        let turn = outcome.unwrap_or_else(|payload| Err(Failure::Panic(payload)).into());
        // A system that did not get to its end is shown the same changes again.
        if matches!(turn.failure.as_deref(), None | Some(Failure::Returned(_))) {
            self.last_run = now.tick;
        } else {
            *self.asks.get_mut() = has_asked;
        }
        turn
    }
}
