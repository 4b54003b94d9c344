//! A top-down arena shooter: all of it but the window, so that tests can play it.
//!
//! A [`Game`] takes [`Buttons`] one step at a time, and draws into a [`Canvas`]. Over the network, a
//! [`Host`] and its [`Guest`]s take its place.

mod drawing;
mod game;
mod input;
mod online;
pub mod simulation;

pub use drawing::Canvas;
pub use game::Game;
pub use input::{Button, Buttons, Input};
pub use online::{Guest, Host};

/// Errors are only ever shown to the player, so any kind will do.
pub type Result<T = (), E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;
