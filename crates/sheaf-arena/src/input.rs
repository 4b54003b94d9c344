//! The player's buttons, and their recording as text.

use std::fmt::Write;
use std::path::Path;
use std::{fs, iter};

use glam::Vec2;
use sheaf_ecs::prelude::*;

use crate::Result;

/// Something that the player can hold down.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each name says what the button does")]
pub enum Button {
    Up,
    Down,
    Left,
    Right,
    FireUp,
    FireDown,
    FireLeft,
    FireRight,
    Start,
}

/// What a recording calls each button.
const NAMES: [(Button, &str); 9] = [
    (Button::Up, "up"),
    (Button::Down, "down"),
    (Button::Left, "left"),
    (Button::Right, "right"),
    (Button::FireUp, "fire-up"),
    (Button::FireDown, "fire-down"),
    (Button::FireLeft, "fire-left"),
    (Button::FireRight, "fire-right"),
    (Button::Start, "start"),
];

/// The buttons that are held during one step. Online, each ship has its own.
#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
pub struct Buttons(u16);

impl Buttons {
    fn has(self, button: Button) -> bool {
        self.0 & (1 << button as u16) != 0
    }

    /// Which way to go; zero for nowhere.
    pub(crate) fn heading(self) -> Vec2 {
        self.direction([Button::Left, Button::Right, Button::Up, Button::Down])
    }

    /// Which way to shoot; zero to hold fire.
    pub(crate) fn aim(self) -> Vec2 {
        self.direction([Button::FireLeft, Button::FireRight, Button::FireUp, Button::FireDown])
    }

    fn direction(self, pad: [Button; 4]) -> Vec2 {
        let [left, right, up, down] = pad.map(|button| f32::from(self.has(button)));
        Vec2::new(right - left, down - up).normalize_or_zero()
    }
}

impl FromIterator<Button> for Buttons {
    fn from_iter<I: IntoIterator<Item = Button>>(buttons: I) -> Self {
        Self(buttons.into_iter().fold(0, |bits, button| bits | (1 << button as u16)))
    }
}

/// The buttons of every step so far, up to the present one.
///
/// It is part of the world, so a rewind shortens it and a save carries it. Replayed from the start,
/// it always leads to the world that holds it.
#[derive(Resource, Data, Clone, Debug, Default, PartialEq)]
pub struct Input {
    /// For how many steps each set of buttons was held.
    runs: Vec<(u32, Buttons)>,
}

impl Input {
    /// The buttons of each step, oldest first.
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = Buttons> {
        self.runs.iter().flat_map(|&(steps, buttons)| iter::repeat_n(buttons, steps as usize))
    }

    /// The buttons of the step with this number, if there were so many.
    pub fn at(&self, step: u64) -> Option<Buttons> {
        self.steps().nth(step as usize)
    }

    pub(crate) fn push(&mut self, buttons: Buttons) {
        match self.runs.last_mut() {
            Some((steps, held)) if *held == buttons && *steps < u32::MAX => *steps += 1,
            _ => self.runs.push((1, buttons)),
        }
    }

    /// The buttons of the present step.
    pub(crate) fn held(&self) -> Buttons {
        self.steps().next_back().unwrap_or_default()
    }

    /// Whether the button went down in the present step.
    pub(crate) fn pressed(&self, button: Button) -> bool {
        self.held().has(button) && !self.steps().nth_back(1).unwrap_or_default().has(button)
    }

    /// Writes a line such as `30 up fire-left` for each run of steps.
    pub fn write(&self, path: &Path) -> Result {
        let mut text = String::new();
        for (steps, buttons) in &self.runs {
            write!(text, "{steps}")?;
            for (_, name) in NAMES.iter().filter(|(button, _)| buttons.has(*button)) {
                write!(text, " {name}")?;
            }
            text.push('\n');
        }
        fs::write(path, text).map_err(|why| format!("cannot write `{}`: {why}", path.display()))?;
        Ok(())
    }

    /// Reads what [`write`](Self::write) wrote.
    pub fn read(path: &Path) -> Result<Self> {
        let file = path.display();
        let text =
            fs::read_to_string(path).map_err(|why| format!("cannot read `{file}`: {why}"))?;
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let runs = lines
            .map(|(number, line)| parse_run(line).map_err(|why| format!("{file}:{number}: {why}")));
        Ok(Self { runs: runs.collect::<Result<_, _>>()? })
    }
}

fn parse_run(line: &str) -> Result<(u32, Buttons), String> {
    let mut words = line.split_whitespace();
    let steps = words.next().and_then(|word| word.parse().ok());
    let steps = steps.ok_or("expected a number of steps\nhelp: a line reads like `30 up left`")?;
    Ok((steps, words.map(parse_button).collect::<Result<_, _>>()?))
}

fn parse_button(word: &str) -> Result<Button, String> {
    NAMES.iter().find(|(_, name)| *name == word).map(|(button, _)| *button).ok_or_else(|| {
        let names = NAMES.map(|(_, name)| name).join(", ");
        format!("unknown button `{word}`\nhelp: the buttons are {names}")
    })
}
