//! Answers each request, on the game's thread.

use std::time::Instant;

use serde_json::json;
use sheaf_ecs::{Entity, World};

use crate::builder::{InspectorBuilder, Output};
use crate::change::Change;
use crate::history::{History, Outcome};
use crate::names::NamedWorld;
use crate::outline::Outline;
use crate::protocol::{Answer, Edit, Refusal, Request, Result, Window, answer, refuse, selection};
use crate::scene::OpenScene;
use crate::stats::Timings;
use crate::timeline::Timeline;
use crate::{details, edit, plot, stats};

/// How many open pages keep a tree of their own.
const MAX_PAGES: usize = 4;

pub(crate) struct Session {
    title: String,
    simulated: bool,
    outputs: Vec<Output>,
    scene: Option<OpenScene>,
    /// Whether the page has edited the world since it last saved.
    unsaved: bool,
    history: History,
    /// By page, the most recently used last.
    outlines: Vec<(String, Outline)>,
    pub(crate) timeline: Timeline,
    pub(crate) timings: Timings,
}

impl Session {
    pub(crate) fn new(options: InspectorBuilder) -> Self {
        Self {
            title: options.title,
            simulated: options.simulated,
            outputs: options.outputs,
            scene: options.scene,
            unsaved: false,
            history: History::default(),
            outlines: Vec::new(),
            timeline: Timeline::new(options.snapshots),
            timings: Timings::default(),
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
            Request::Plot { x, y, query, selected } => {
                return Ok(answer(plot::sample(world, [x, y], &query, &selection(&selected)?)?));
            }
            Request::Timings => return Ok(answer(self.timings.series())),
            Request::Memory => return Ok(answer(stats::memory(world))),
            Request::Edit { edit, gesture } => {
                let (label, changes) = match (edit, &mut self.scene) {
                    (Edit::Spawn { prefab: Some(prefab) }, Some(scene)) => {
                        let root = world.spawn_prefab_in(&mut scene.instance, &prefab)?;
                        (format!("spawn {prefab}"), vec![Change::Spawned(root)])
                    }
                    (edit, _) => edit::plan(world, edit)?,
                };
                let in_the_past = self.timeline.is_rewound();
                let outcome = self.history.apply(world, label, changes, gesture, in_the_past)?;
                return Ok(self.edited(world, outcome));
            }
            Request::Undo | Request::Redo if self.timeline.is_rewound() => {
                return refuse("edits belong to the present: move the timeline to its end first");
            }
            Request::Undo => return self.history.undo(world).map(|done| self.edited(world, done)),
            Request::Redo => return self.history.redo(world).map(|done| self.edited(world, done)),
            Request::Pause => self.timeline.pause(),
            Request::Resume | Request::Step => {
                if self.timeline.is_rewound() {
                    self.history = History::default();
                }
                self.timeline.run(matches!(request, Request::Step));
            }
            Request::Scrub { frame } => {
                self.timeline.scrub(world, frame)?;
                self.outlines.iter_mut().for_each(|(_, outline)| outline.invalidate());
            }
            Request::Save { output } => {
                let Some(Output { path, write, .. }) = self.outputs.get_mut(output) else {
                    return refuse("the program gave the inspector no such file to save to");
                };
                if let Some(write) = write {
                    write(world, path).map_err(|error| Refusal(error.to_string()))?;
                } else if let Some(scene) = &mut self.scene {
                    scene.save(world, path)?;
                }
                self.unsaved = false;
            }
        }
        Ok(self.status(world))
    }

    pub(crate) fn continue_searches(&mut self, world: &World, deadline: Instant) {
        let world = named(world, &self.scene);
        self.outlines.iter_mut().for_each(|(_, outline)| outline.work(&world, deadline));
    }

    /// Frees what only an open page needs. A paused world stays as it is, with its timeline.
    pub(crate) fn page_closed(&mut self) {
        self.outlines = Vec::new();
        self.timings = Timings::default();
        self.timeline.release();
    }

    fn edited(&mut self, world: &World, outcome: Outcome) -> Answer {
        self.unsaved = true;
        self.timeline.edited();
        if outcome.structural {
            self.outlines.iter_mut().for_each(|(_, outline)| outline.invalidate());
        }
        if let Some(scene) = self.scene.as_mut().filter(|_| !outcome.spawned.is_empty()) {
            let living = |e: Entity| if world.contains(e) { e } else { self.history.successor(e) };
            scene.instance.map_entities(living);
        }
        answer(outcome)
    }

    fn outline(&mut self, world: &World, window: Window) -> Result<Answer> {
        let known = self.outlines.iter().position(|(page, _)| *page == window.page);
        let mut outline = known.map(|at| self.outlines.remove(at).1).unwrap_or_default();
        let rows = outline.rows(&named(world, &self.scene), &window);
        if self.outlines.len() == MAX_PAGES {
            self.outlines.remove(0);
        }
        self.outlines.push((window.page, outline));
        rows.map(answer)
    }

    fn status(&self, world: &World) -> Answer {
        let outputs = self.outputs.iter().map(
            |output| json!({ "label": output.label, "path": output.path.display().to_string() }),
        );
        let present = !self.timeline.is_rewound();
        answer(json!({
            "title": self.title,
            "simulated": self.simulated,
            "entities": world.len(),
            "undo": self.history.next_undo().filter(|_| present),
            "redo": self.history.next_redo().filter(|_| present),
            "unsaved": self.unsaved,
            "outputs": outputs.collect::<Vec<_>>(),
            "timeline": self.timeline.status(),
        }))
    }
}

fn named<'w>(world: &'w World, scene: &'w Option<OpenScene>) -> NamedWorld<'w> {
    NamedWorld::new(world, scene.as_ref().map(|scene| &scene.instance))
}
