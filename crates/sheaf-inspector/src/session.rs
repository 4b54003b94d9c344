//! Answers each request, on the game's thread.

use std::time::Instant;

use serde_json::{Value as Json, json};
use sheaf_ecs::World;
use sheaf_ecs::scene::SceneInstance;

use crate::builder::InspectorBuilder;
use crate::change::Subject;
use crate::history::{Direction, History, Outcome};
use crate::names::NamedWorld;
use crate::outline::Outline;
use crate::output::{Output, is_same_file};
use crate::protocol::{Answer, Request, Result, Window, answer, refuse, selection};
use crate::stats::Timings;
use crate::timeline::Timeline;
use crate::traffic::Traffic;
use crate::watch::Watch;
use crate::{PAGE_TIMEOUT, details, edit, plot, stats};

/// How many open pages keep a tree of their own.
const MAX_PAGES: usize = 16;

pub(crate) struct Session {
    title: String,
    simulated: bool,
    outputs: Vec<Output>,
    scene: Option<SceneInstance>,
    /// Counts the changes that any page has made, so that each can tell when another has made one.
    revision: u64,
    pub(crate) history: History,
    /// The most recently used last.
    pages: Vec<Page>,
    pub(crate) timeline: Timeline,
    pub(crate) timings: Timings,
    pub(crate) traffic: Traffic,
}

struct Page {
    id: String,
    outline: Outline,
    last_request: Instant,
}

impl Session {
    pub(crate) fn new(options: InspectorBuilder) -> Self {
        Self {
            title: options.title,
            simulated: options.simulated,
            outputs: options.outputs,
            scene: options.scene,
            revision: 0,
            history: History::default(),
            pages: Vec::new(),
            timeline: Timeline::new(options.snapshots),
            timings: Timings::default(),
            traffic: Traffic::default(),
        }
    }

    pub(crate) fn answer(&mut self, world: &mut World, request: Request) -> Result<Answer> {
        match request {
            Request::Status => {}
            Request::Catalogue => return Ok(answer(details::catalogue(world))),
            Request::Outline(window) => return self.outline(world, window),
            Request::Details { entities, items } => {
                return Ok(answer(details::entities(
                    &named(world, &self.scene),
                    &selection(&entities)?,
                    items,
                )?));
            }
            Request::Resources { items } => {
                return Ok(answer(details::resources(&named(world, &self.scene), items)));
            }
            Request::Plot { x, y, colour, query, selected } => {
                let selected = selection(&selected)?;
                return Ok(answer(plot::sample(world, [x, y], colour, &query, &selected)?));
            }
            Request::Timings => return Ok(answer(self.timings.series())),
            Request::Traffic => return Ok(answer(self.traffic.rates.clone())),
            Request::Memory => return Ok(answer(stats::memory(world))),
            Request::Edit { edit, gesture } => {
                let plan = edit::plan(&named(world, &self.scene), edit)?;
                let subject = &mut Subject { world, scene: self.scene.as_mut() };
                let in_the_past = self.timeline.is_rewound();
                let outcome = self.history.apply(subject, plan, gesture, in_the_past)?;
                return Ok(self.edited(outcome));
            }
            Request::Undo | Request::Redo if self.timeline.is_rewound() => {
                return refuse("edits belong to the present: move the timeline to its end first");
            }
            Request::Undo => return self.replay(world, Direction::Undo),
            Request::Redo => return self.replay(world, Direction::Redo),
            Request::Pause => self.timeline.pause(),
            Request::Resume | Request::Step => {
                if self.timeline.is_rewound() {
                    self.history.forget_steps();
                }
                self.timeline.run(world, matches!(request, Request::Step));
            }
            Request::Scrub { frame } => {
                self.timeline.scrub(world, frame)?;
                self.world_changed(true);
            }
            Request::Seek { snapshots } => {
                self.timeline.seek(world, snapshots)?;
                self.world_changed(true);
            }
            Request::Save { output, page } => return self.save(world, output, &page),
        }
        Ok(answer(self.status(world)))
    }

    pub(crate) fn continue_searches(&mut self, world: &World, deadline: Instant) {
        let world = named(world, &self.scene);
        self.pages.iter_mut().for_each(|page| page.outline.work(&world, deadline));
    }

    /// Frees what only an open page needs. A paused world stays as it is, with its timeline.
    pub(crate) fn page_closed(&mut self) {
        self.pages = Vec::new();
        self.timings = Timings::default();
        self.traffic = Traffic::default();
        self.timeline.release();
    }

    fn replay(&mut self, world: &mut World, direction: Direction) -> Result<Answer> {
        let subject = &mut Subject { world, scene: self.scene.as_mut() };
        let outcome = self.history.replay(subject, direction)?;
        Ok(self.edited(outcome))
    }

    fn edited(&mut self, outcome: Outcome) -> Answer {
        self.timeline.edited();
        self.world_changed(outcome.structural);
        answer(outcome)
    }

    fn world_changed(&mut self, in_structure: bool) {
        self.revision += 1;
        if in_structure {
            self.pages.iter_mut().for_each(|page| page.outline.invalidate());
        }
    }

    fn save(&mut self, world: &mut World, output: usize, page: &str) -> Result<Answer> {
        let Some(output) = self.outputs.get_mut(output) else {
            return refuse("the program gave the inspector no such file to save to");
        };
        let left_out = output.write(world, self.scene.as_mut(), page)?;
        let written = output.path.clone();
        // Several buttons may write the same file.
        for output in self.outputs.iter_mut().filter(|one| is_same_file(&one.path, &written)) {
            output.watch = Watch::of_file(&written);
        }
        self.history.saved();
        let mut status = self.status(world);
        status["left_out"] = json!(left_out);
        Ok(answer(status))
    }

    fn outline(&mut self, world: &World, window: Window) -> Result<Answer> {
        let known = self.pages.iter().position(|page| page.id == window.page);
        let mut outline = known.map(|at| self.pages.remove(at).outline).unwrap_or_default();
        let rows = outline.rows(&named(world, &self.scene), &window);
        self.pages.retain(|page| page.last_request.elapsed() < PAGE_TIMEOUT);
        if self.pages.len() == MAX_PAGES {
            self.pages.remove(0);
        }
        self.pages.push(Page { id: window.page, outline, last_request: Instant::now() });
        rows.map(answer)
    }

    fn status(&self, world: &World) -> Json {
        let outputs = self.outputs.iter().map(
            |output| json!({ "label": output.label, "path": output.path.display().to_string() }),
        );
        let present = !self.timeline.is_rewound();
        json!({
            "title": self.title,
            "simulated": self.simulated,
            "entities": world.len(),
            "revision": self.revision,
            "undo": self.history.next_undo().filter(|_| present),
            "redo": self.history.next_redo().filter(|_| present),
            "unsaved": self.history.unsaved().len() > 0,
            "outputs": outputs.collect::<Vec<_>>(),
            "timeline": self.timeline.status(),
        })
    }
}

fn named<'w>(world: &'w World, scene: &'w Option<SceneInstance>) -> NamedWorld<'w> {
    NamedWorld::new(world, scene.as_ref())
}
