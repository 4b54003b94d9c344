//! Constructors with more parameters than clippy likes.

#![deny(clippy::all)]

use ecs::prelude::*;

use crate::public::{Body, Hull};

/// A source of large, owned and boolean parameters.
#[derive(Component, Clone, Debug)]
pub struct Panel {
    lamps: [bool; 300],
    dials: Vec<u8>,
    label: String,
    spare: Option<Box<Hull>>,
    left: bool,
    right: bool,
}

/// A mixin whose `new` takes all of those.
#[mixin(Panel, Body)]
#[derive(Component, Clone, Debug)]
pub struct Bridge {
    /// Whether it is lit.
    pub lit: bool,
}
