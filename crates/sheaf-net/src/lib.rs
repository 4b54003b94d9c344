//! Server-authoritative multiplayer for Sheaf: replication, interest and prediction.
//!
//! ```
//! use sheaf_ecs::prelude::*;
//! use sheaf_net::prelude::*;
//!
//! #[derive(Component, Data, Clone)]
//! struct Position { x: f32, y: f32 }
//!
//! let mut protocol = Protocol::new("my game");
//! protocol.component::<Position>().precision(0.01);
//!
//! let network = MemoryNetwork::new(1);
//! let (mut world, mut rules, mut copy) = (World::new(), Schedule::new(), World::new());
//! let mut server = Server::new(&mut world, &protocol, network.server())?;
//! let mut client = Client::new(&mut copy, &protocol, network.connect(ClientId(1)))?;
//!
//! world.spawn((Replicated, Position { x: 1.254, y: 0.0 }));
//! let step = world.time().step();
//! for _ in 0..3 {
//!     server.run(&mut world, &mut rules, step)?;
//!     client.run_without_prediction(&mut copy, step)?;
//! }
//! assert_eq!(copy.query::<&Position>().single()?.x, 1.25);
//! # Ok::<(), sheaf_ecs::Error>(())
//! ```
//!
//! Start with [`Protocol`], [`Server`] and [`Client`]. The manual's page `docs/multiplayer.md` takes
//! a single-player game to multiplayer.

#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod client;
mod components;
mod end;
mod error;
mod messages;
mod past;
mod protocol;
mod server;
pub mod transport;
mod wire;

#[cfg(all(doctest, feature = "udp"))]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
mod manual {}

pub use client::{Client, LocalClient, has_authority};
pub use components::{AlwaysNear, Importance, Viewer, VisibleTo};
pub use components::{ClientId, Connection, Owner, Predicted, Remote, Replicated};
pub use error::{Error, Reason, Result};
pub use messages::{Inbox, Outbox};
pub use past::{Past, PastView};
pub use protocol::{ComponentOptions, Protocol, RelationOptions, ResourceOptions};
pub use server::{Limits, Server, Traffic};

/// What a game usually needs: `use sheaf_net::prelude::*;`.
pub mod prelude {
    pub use crate::transport::{MemoryNetwork, NetworkConditions};
    #[cfg(feature = "udp")]
    pub use crate::transport::{Secret, Ticket, UdpClient, UdpOptions, UdpServer};
    pub use crate::{AlwaysNear, Importance, Viewer, VisibleTo};
    pub use crate::{Client, ClientId, LocalClient, Protocol, Reason, Server, has_authority};
    pub use crate::{Connection, Inbox, Outbox, Owner, Past, Predicted, Remote, Replicated};
}
