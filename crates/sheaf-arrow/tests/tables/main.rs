//! Worlds as tables and back, through the public API.

mod batches;
mod columns;
mod links;
mod recorder;
mod round_trips;
mod spreadsheets;
mod support;
