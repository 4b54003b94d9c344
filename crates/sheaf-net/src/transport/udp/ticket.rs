//! The server's secret, and the tickets that it lets clients in with.

use std::fmt;
use std::net::SocketAddr;

use renetcode::{ConnectToken, generate_random_bytes};

use super::{PROTOCOL_ID, since_epoch};
use crate::{ClientId, Error, Result};

/// For how many seconds a ticket can be used.
const VALID_FOR: u64 = 300;
/// After how many seconds of silence either end gives up.
const TIMEOUT: i32 = 10;

/// The secret with which tickets are made. Only the server, and a service that lets players in, may know it.
#[derive(Clone)]
pub struct Secret(pub(super) [u8; 32]);

impl Secret {
    /// A new secret from the system's random numbers.
    pub fn random() -> Self {
        Self(generate_random_bytes())
    }

    /// A secret that is shared with another program. The bytes must be random and secret.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// A ticket with which `client` can join the server that has this secret and this public address.
    pub fn ticket(&self, server: SocketAddr, client: ClientId) -> Ticket {
        let now = since_epoch();
        let servers = vec![server];
        let token = ConnectToken::generate(
            now,
            PROTOCOL_ID,
            VALID_FOR,
            client.0,
            TIMEOUT,
            servers,
            None,
            &self.0,
        );
        Ticket(Box::new(token.expect("a token has room for one address")))
    }
}

/// Lets one client connect once, within five minutes. It names the server and the client, and holds
/// the keys of that connection, so it must reach the player by a private way such as HTTPS.
#[derive(Clone)]
pub struct Ticket(pub(super) Box<ConnectToken>);

impl Ticket {
    /// The client that it admits.
    pub fn client(&self) -> ClientId {
        ClientId(self.0.client_id)
    }

    /// Its bytes, to hand to the player.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.0.write(&mut bytes).expect("a vector has room");
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        let is_ours = |token: &ConnectToken| {
            token.protocol_id == PROTOCOL_ID
                && token.server_addresses[0].is_some()
                && token.create_timestamp <= token.expire_timestamp
        };
        let token = ConnectToken::read(&mut bytes).ok().filter(is_ours);
        token.map(|token| Self(Box::new(token))).ok_or_else(|| {
            Error::misuse("the bytes are not a ticket", "get a new one from the game's server")
        })
    }
}

impl fmt::Debug for Secret {
    /// Leaves out the secret.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secret").finish_non_exhaustive()
    }
}

impl fmt::Debug for Ticket {
    /// Leaves out the keys.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("client", &self.client()).finish_non_exhaustive()
    }
}
