//! Which threads the parallel work started on this thread goes to.

use std::cell::RefCell;
use std::sync::Arc;

use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

use crate::base::error::{Error, Result};

thread_local! {
    /// The threads that were chosen for this thread's work. `None` stands for rayon's current pool,
    /// which on a pool's own workers is that pool.
    static CHOSEN: RefCell<Option<Threads>> = const { RefCell::new(None) };
}

/// A pool, or `None` for the calling thread alone.
#[derive(Clone)]
pub(crate) struct Threads(Option<Arc<ThreadPool>>);

impl Threads {
    pub(crate) fn new(count: usize) -> Result<Self> {
        if count == 1 {
            return Ok(Self(None));
        }
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("sheaf-{index}"));
        match builder.num_threads(count).build() {
            Ok(pool) => Ok(Self(Some(Arc::new(pool)))),
            Err(error) => Err(Error::NoThreads { count, cause: error.to_string().into() }),
        }
    }

    /// Sends this thread's parallel work to these threads until the result is dropped.
    pub(crate) fn enter(self) -> impl Drop {
        struct Restore(Option<Threads>);

        impl Drop for Restore {
            fn drop(&mut self) {
                CHOSEN.set(self.0.take());
            }
        }

        Restore(CHOSEN.replace(Some(self)))
    }

    /// How many threads should work at once.
    pub(crate) fn available() -> usize {
        CHOSEN.with_borrow(|chosen| match chosen {
            Some(Self(pool)) => pool.as_ref().map_or(1, |pool| pool.current_num_threads()),
            None => rayon::current_num_threads(),
        })
    }

    /// Runs `work` on this thread, and waits for what it spawns. Use it only if
    /// [`available`](Self::available) is above 1.
    pub(crate) fn scope<'s>(work: impl FnOnce(&Scope<'s>)) {
        match CHOSEN.with_borrow(|chosen| chosen.clone()?.0) {
            Some(pool) => pool.in_place_scope(work),
            None => rayon::in_place_scope(work),
        }
    }
}
