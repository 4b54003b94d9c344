//! The upkeep of the manual and of the source, and a tour of the whole API.

mod manual;
mod preconditions;
mod source;
mod structure;
mod tour;
