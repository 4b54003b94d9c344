//! Terms that are public, and whose components are not.

use ecs::prelude::*;

#[derive(Component, Debug)]
struct Secret(u8);

/// A public term with a private component.
#[derive(Term, Debug)]
pub struct Guarded<'a> {
    /// The entity.
    pub id: Entity,
    secret: Option<&'a mut Secret>,
}

impl Guarded<'_> {
    /// Its private value.
    #[must_use]
    pub fn secret(&self) -> Option<u8> {
        self.secret.as_ref().map(|secret| secret.0)
    }
}

/// A public term with parameters.
#[derive(Term, Debug)]
pub struct Beside<'a, T: Component, Q>(pub &'a T, pub Q);
