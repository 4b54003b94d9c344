//! A system that a schedule holds with its type erased, and the thread that it may be tied to.

#![allow(unsafe_code)]

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

use super::systems::Sendable;
use crate::system::Outcome;
use crate::system::callable::{AsCondition, AsSystem, Runnable, Signature, Verdict};

/// The threads that systems of type `S` may run on: any if `S` is `Send`, or else only one.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Affinity<S>(Option<ThreadId>, PhantomData<fn(S)>);

impl<S> Affinity<S> {
    pub(super) fn any_thread() -> Self
    where
        S: Sendable,
    {
        Self(None, PhantomData)
    }

    pub(super) fn this_thread() -> Self {
        Self(Some(thread::current().id()), PhantomData)
    }

    /// The same threads, for a part of a tuple.
    pub(super) fn of_part<P>(&self, _part: fn(S) -> P) -> Affinity<P> {
        Affinity(self.0, PhantomData)
    }
}

/// The default is that of a barrier, which is never run.
#[derive(Default)]
pub(super) struct Body {
    /// The schedule never lets two threads want this at once; the lock only proves it.
    system: Mutex<Option<Box<dyn Runnable>>>,
    /// The only thread that may touch the system, if it is pinned.
    thread: Option<ThreadId>,
    /// What the system points at, if it is a function pointer; otherwise 0.
    address: usize,
}

// SAFETY: a system that is not `Send` is pinned, and is run and dropped only on its own thread.
unsafe impl Send for Body {}
// SAFETY: a shared body lends its system only under the lock, and a pinned one only on its thread.
unsafe impl Sync for Body {}

impl Body {
    pub(super) fn system<S: 'static, M>(system: S, Affinity(thread, _): Affinity<S>) -> Self
    where
        M: Signature<S, Output: Outcome> + 'static,
    {
        let address = address_of(&system);
        let system = AsSystem::<S, M>(system, PhantomData);
        Self { system: Mutex::new(Some(Box::new(system))), thread, address }
    }

    pub(super) fn condition<C: Send + 'static, N>(condition: C, wanted: bool) -> Self
    where
        N: Signature<C, Output: Verdict> + 'static,
    {
        let address = address_of(&condition);
        let condition = AsCondition::<C, N>(condition, wanted, PhantomData);
        Self { system: Mutex::new(Some(Box::new(condition))), thread: None, address }
    }

    pub(super) fn address(&self) -> usize {
        self.address
    }

    /// Ties it to this thread, unless it is pinned already.
    pub(super) fn pin(&mut self) {
        self.thread.get_or_insert_with(|| thread::current().id());
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.thread.is_some()
    }

    pub(super) fn may_run_here(&self) -> bool {
        self.thread.is_none_or(|thread| thread == thread::current().id())
    }

    /// # Safety
    /// It [may run here](Self::may_run_here).
    #[inline]
    pub(super) unsafe fn get_mut(&mut self) -> &mut dyn Runnable {
        precondition!(self.may_run_here(), "a pinned system runs on its own thread");
        let system = self.system.get_mut().unwrap_or_else(PoisonError::into_inner);
        system.as_deref_mut().expect("a barrier is not run as a system")
    }

    /// # Safety
    /// It [may run here](Self::may_run_here).
    #[cfg(feature = "parallel")]
    pub(super) unsafe fn lend<T>(&self, work: impl FnOnce(&mut dyn Runnable) -> T) -> T {
        precondition!(self.may_run_here(), "a pinned system runs on its own thread");
        let mut system = self.system.lock().unwrap_or_else(PoisonError::into_inner);
        work(system.as_deref_mut().expect("a barrier is not run as a system"))
    }
}

fn address_of<S>(system: &S) -> usize {
    let name = type_name::<S>();
    let is_pointer = name.starts_with("fn(") || name.starts_with("for<");
    if !is_pointer || size_of::<S>() != size_of::<usize>() {
        return 0;
    }
    // SAFETY: only the name of a function pointer starts so, since any other starts with a path, a
    // sigil or `dyn`. Its bytes are an initialised address.
    unsafe { std::mem::transmute_copy::<S, *const ()>(system) }.addr()
}

impl Drop for Body {
    fn drop(&mut self) {
        if !self.may_run_here() {
            std::mem::forget(std::mem::take(&mut self.system));
        }
    }
}
