//! The inspector through its public API and its HTTP interface.

mod client;
mod editing;
mod guards;
mod multiplayer;
mod pairs;
mod scenes;
mod timeline;
mod tree;
