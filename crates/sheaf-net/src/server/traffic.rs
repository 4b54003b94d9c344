//! The count of what each client has been sent.

use crate::ClientId;
use crate::protocol::Catalogue;

/// The bytes that the server has sent to one client for one purpose, since it joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic<'a> {
    /// The receiver.
    pub client: ClientId,
    /// The name of a type, or `headers and ids` for what belongs to none.
    pub name: &'a str,
    /// The bytes, without those that the transport adds or sends again.
    pub bytes: u64,
}

impl<'a> From<Traffic<'a>> for (u64, &'a str, u64) {
    fn from(traffic: Traffic<'a>) -> Self {
        (traffic.client.0, traffic.name, traffic.bytes)
    }
}

pub(super) struct Tally {
    /// The bits of each kind's values.
    pub(super) value_bits: Vec<u64>,
    /// All bytes of replication, with those of the values.
    pub(super) replication_bytes: u64,
    message_bytes: Vec<u64>,
}

impl Tally {
    pub(super) fn new(catalogue: &Catalogue) -> Self {
        Self {
            value_bits: vec![0; catalogue.kinds.len()],
            replication_bytes: 0,
            message_bytes: vec![0; catalogue.messages.len()],
        }
    }

    pub(super) fn add_message(&mut self, kind: u16, bytes: usize) {
        self.message_bytes[usize::from(kind)] += bytes as u64;
    }

    pub(super) fn list<'a>(
        &'a self,
        client: ClientId,
        catalogue: &'a Catalogue,
    ) -> impl Iterator<Item = Traffic<'a>> {
        let value_bytes = || self.value_bits.iter().map(|bits| bits / 8);
        let values = catalogue.kinds.iter().map(|kind| &*kind.name).zip(value_bytes());
        let messages = catalogue.messages.iter().map(|message| message.schema.name());
        let rest = self.replication_bytes.saturating_sub(value_bytes().sum());
        let all = values.chain(messages.zip(self.message_bytes.iter().copied()));
        let used = all.chain([("headers and ids", rest)]).filter(|(_, bytes)| *bytes > 0);
        used.map(move |(name, bytes)| Traffic { client, name, bytes })
    }
}
