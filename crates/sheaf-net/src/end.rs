//! Making a world that of one server or client, and checking that it still is.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sheaf_ecs::prelude::*;

use crate::protocol::Catalogue;
use crate::{Error, LocalClient, Result};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Server,
    Client,
}

/// Names one server or client. Its world has a copy, since two of them on one world would take each
/// other's messages and despawn each other's entities.
#[derive(Resource, Clone, Copy, PartialEq)]
#[resource(transient)]
pub(crate) struct NetworkEnd {
    role: Role,
    number: u64,
}

impl NetworkEnd {
    /// Gives the world what this end needs, and takes it from any earlier end.
    pub(crate) fn claim(world: &mut World, catalogue: &Catalogue, role: Role) -> Self {
        static CLAIMS: AtomicU64 = AtomicU64::new(0);
        for message in &catalogue.messages {
            let (receives, sends) = match role {
                Role::Server => (message.goes_to_server, message.goes_to_clients),
                Role::Client => (message.goes_to_clients, message.goes_to_server),
            };
            if receives {
                message.access.add_inbox(world);
            }
            if sends {
                message.access.add_outbox(world);
            }
        }
        match role {
            Role::Server => world.remove_resource::<LocalClient>(),
            Role::Client => world.insert_resource(LocalClient(None)),
        };
        let end = Self { role, number: CLAIMS.fetch_add(1, Relaxed) };
        world.insert_resource(end);
        end
    }

    pub(crate) fn check(self, world: &World) -> Result {
        if world.resource::<Self>().is_ok_and(|end| *end == self) {
            return Ok(());
        }
        let name = if self.role == Role::Server { "Server" } else { "Client" };
        Err(Error::misuse(
            format!("this `{name}` was made for another world, or a newer end has taken its world"),
            "give each server and client a world of its own; to replace its contents, load or restore",
        ))
    }
}
