//! Scene files: spawning, errors, reloading, writing, and the JSON Schema.

#![cfg(feature = "scene")]

mod errors;
mod files;
mod game;
mod mutations;
mod reloading;
mod schemas;
mod spawning;
mod syntax;
mod writing;
