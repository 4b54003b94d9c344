//! Scene files: spawning, errors, reloading, writing, and the JSON Schema.

#![cfg(feature = "scene")]

mod editing;
mod editors;
mod errors;
mod files;
mod game;
mod mutations;
mod omissions;
mod records;
mod refreshing;
mod reloading;
mod schemas;
mod spawning;
mod states;
mod syntax;
mod validator;
mod writing;
