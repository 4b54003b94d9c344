//! A world with its schedules, and the ways to move it through time.

use std::path::Path;
use std::time::Duration;

use sheaf_ecs::prelude::*;

use crate::drawing::{Canvas, Drawing, Notice};
use crate::simulation::{self, Arena, Battle};
use crate::{Buttons, Input, Result};

/// How many steps can be rewound: ten seconds of battle.
const HISTORY: usize = 600;

/// A game in progress.
pub struct Game {
    /// Everything that affects what happens next.
    pub world: World,
    /// The rules.
    pub simulation: Schedule,
    drawing: Schedule,
    history: SnapshotRing,
}

impl Game {
    /// Starts at the title screen, with `level` behind it.
    pub fn new(level: Scene) -> Result<Self> {
        let mut world = World::new();
        let mut simulation = Schedule::new();
        let mut drawing = Schedule::presentation();
        simulation.install(&mut world, Arena(level))?;
        drawing.install(&mut world, Drawing)?;
        simulation::start(&mut world)?;
        Ok(Self { world, simulation, drawing, history: SnapshotRing::new(HISTORY) })
    }

    /// The level that is built into the program.
    pub fn default_level() -> Result<Scene> {
        Ok(Scene::from_bytes("level.toml", include_str!("../assets/level.toml"))?)
    }

    /// Takes one fixed step with these buttons held.
    pub fn step(&mut self, buttons: Buttons) -> Result {
        // Time spent in a menu must not push the battle out of the history.
        if self.world.in_state::<Battle>() {
            let step = self.world.time().steps();
            self.history.record(&mut self.world, step)?;
        }
        self.world.resource_mut::<Input>()?.push(buttons);
        Ok(self.simulation.step(&mut self.world)?)
    }

    /// Goes back to before the latest step of battle. Returns false once the history is used up.
    pub fn rewind(&mut self) -> Result<bool> {
        Ok(self.history.rewind(&mut self.world)?.is_some())
    }

    /// Writes the game to a file.
    pub fn save(&self, path: &Path) -> Result {
        Ok(self.world.save_to_path(path)?)
    }

    /// Goes on from a file that [`save`](Self::save) wrote. After an error, the game is as it was.
    pub fn load(&mut self, path: &Path) -> Result {
        let before = self.world.snapshot()?;
        self.world.load_from_path(path)?;
        if !self.world.has_resource::<Input>() {
            self.world.restore(&before)?;
            return Err(format!("`{}` is a save of some other program", path.display()).into());
        }
        self.history.clear();
        Ok(())
    }

    /// The buttons that led to this moment, without any that were rewound.
    pub fn input(&self) -> Result<&Input> {
        Ok(self.world.resource()?)
    }

    /// Shows a few words for a moment.
    pub fn announce(&mut self, text: &'static str) {
        self.world.insert_resource(Notice::new(text));
    }

    /// Draws a frame, `delta` after the last. It has no effect on the battle.
    pub fn draw(&mut self, delta: Duration) -> Result<&Canvas> {
        self.drawing.run(&mut self.world, delta)?;
        Ok(self.world.resource()?)
    }
}
