//! Deltas: what changed in a world, as bytes that keep a replica's data equal to it.
//! `docs/formats.md` specifies them.

#[allow(unsafe_code)]
mod entities;
mod envelope;
mod feed;
mod links;
mod replica;
mod scenes;
mod summary;
mod types;

pub use feed::{Feed, FeedBuilder};
pub use replica::Replica;

use std::fmt::Display;

use crate::base::error::{Error, Format};

#[cold]
fn damaged(problem: impl Display) -> Error {
    Format::Delta.damaged(problem)
}

#[cold]
fn unfit(problem: impl Display) -> Error {
    Error::UnfitDelta { problem: problem.to_string().into() }
}
