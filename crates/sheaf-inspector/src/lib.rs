//! A web page that shows and edits a running Sheaf world.
//!
//! ```no_run
//! # use sheaf_ecs::prelude::*;
//! # let (mut world, mut schedule) = (World::new(), Schedule::new());
//! let mut inspector = sheaf_inspector::Inspector::start()?; // prints its URL
//! loop {
//!     if inspector.poll(&mut world) {
//!         schedule.step(&mut world)?;
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The server has a thread of its own and never touches the world: the page's requests wait in a
//! queue until [`Inspector::poll`] answers them.

#![warn(missing_debug_implementations)]

mod builder;
mod change;
mod details;
mod edit;
mod history;
mod names;
mod nodes;
mod outline;
mod output;
mod page;
mod plot;
mod protocol;
mod resources;
mod server;
mod session;
mod stats;
mod successors;
mod timeline;
mod traffic;
mod unsaved;
mod values;
mod watch;

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
mod manual {}

use std::time::{Duration, Instant};
use std::{fmt, io};

use sheaf_ecs::{Schedule, World};

pub use builder::InspectorBuilder;
use server::Server;
use session::Session;

/// A poll starts no more work once it has taken this long.
const POLL_BUDGET: Duration = Duration::from_millis(2);
/// With no request for this long, the page counts as closed.
const PAGE_TIMEOUT: Duration = Duration::from_secs(5);

/// Serves the page on the loopback interface until it is dropped.
pub struct Inspector {
    server: Server,
    session: Session,
    /// `None` while no page is open.
    last_request: Option<Instant>,
}

impl Inspector {
    /// Starts on a free port, and prints the page's URL to stderr.
    pub fn start() -> io::Result<Self> {
        Self::builder().start()
    }

    /// Starts with options, such as the files that the page may save to.
    pub fn builder() -> InspectorBuilder {
        InspectorBuilder::default()
    }

    /// The page's address. Whoever has it can edit the world from this machine.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// Answers the page. Call it once a frame, always with the same world, and run the frame's
    /// simulation only if it returns `true`: that is how the page pauses and steps.
    ///
    /// It never waits for the browser. With no page open, it only looks at an empty queue.
    #[must_use = "the simulation should run only if this is true"]
    pub fn poll(&mut self, world: &mut World) -> bool {
        let first = self.server.next_call();
        if first.is_some() || self.last_request.is_some() {
            self.serve(world, first);
        }
        self.session.timeline.advance()
    }

    /// Adds the systems' latest [timings](Schedule::timings) to the page's plot. Call it after each
    /// schedule has run. It does nothing while no page is open.
    pub fn record_timings(&mut self, schedule: &Schedule) {
        if self.last_request.is_some() {
            self.session.timings.record(schedule);
        }
    }

    /// Shows on the page what a server sends to each client, by type. Call it once a frame with
    /// `sheaf-net`'s `server.traffic()`, or with any clients' ids, types' names and bytes so far.
    /// It does nothing while no page is open.
    pub fn record_traffic<'a>(
        &mut self,
        totals: impl IntoIterator<Item: Into<(u64, &'a str, u64)>>,
    ) {
        if self.last_request.is_some() {
            self.session.traffic.record(totals.into_iter().map(Into::into));
        }
    }

    /// The page's edits since it last saved, oldest first and in words, such as `despawn raider`.
    /// An edit that was undone is not among them. Look here before the program quits.
    pub fn unsaved_edits(&self) -> impl ExactSizeIterator<Item = &str> {
        self.session.history.unsaved()
    }

    fn serve(&mut self, world: &mut World, mut next: Option<server::Call>) {
        let now = Instant::now();
        if next.is_some() {
            self.last_request = Some(now);
        } else if self.last_request.is_some_and(|last| now - last > PAGE_TIMEOUT) {
            self.last_request = None;
            self.session.page_closed();
            return;
        }
        self.session.timeline.record(world);
        let deadline = Instant::now() + POLL_BUDGET;
        while let Some(call) = next {
            call.answer_with(|request| self.session.answer(world, request));
            // The page asks nothing new while it waits for a long request, and is open all the same.
            self.last_request = Some(Instant::now());
            next = if Instant::now() < deadline { self.server.next_call() } else { None };
        }
        self.session.continue_searches(world, deadline);
    }
}

impl fmt::Debug for Inspector {
    /// Leaves out the URL, which holds the token.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector").finish_non_exhaustive()
    }
}
