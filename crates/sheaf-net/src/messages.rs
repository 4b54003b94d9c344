//! Reliable typed messages, and the resources that hold them.

use std::marker::PhantomData;

use sheaf_ecs::prelude::*;
use sheaf_ecs::schema::encode;

use crate::protocol::values::{self, Map};
use crate::{ClientId, Error, Result};

/// What a message counts for at least, since even an empty one takes time and memory.
pub(crate) const MESSAGE_COST: usize = 64;
/// What the messages in one of a client's inboxes may count for.
const MAX_UNREAD_AT_CLIENT: usize = 16 << 20;

/// The messages of one type that have arrived, each once and in the order sent.
///
/// It is a transient resource at each end that receives `M`, so no rollback repeats or loses one.
#[derive(Resource, Debug)]
#[resource(transient)]
pub struct Inbox<M: Send + Sync + 'static> {
    /// Each has its sender, and what it counts for against that sender's limit.
    waiting: Vec<(ClientId, usize, M)>,
    /// What all of them count for.
    cost: usize,
}

impl<M: Send + Sync> Inbox<M> {
    /// Takes all the messages out, with their senders. On a client that is [`ClientId::SERVER`].
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = (ClientId, M)> {
        self.cost = 0;
        self.waiting.drain(..).map(|(sender, _, message)| (sender, message))
    }
}

/// The messages of one type that go out with the next tick.
///
/// It is a transient resource at each end that may send `M`. What a client's systems send while
/// they replay a step is dropped, since they have sent it before.
#[derive(Resource, Debug)]
#[resource(transient)]
pub struct Outbox<M: Send + Sync + 'static> {
    waiting: Vec<(Option<ClientId>, M)>,
}

impl<M: Send + Sync> Outbox<M> {
    /// Sends a message to the server, or from the server to every client that has joined.
    pub fn send(&mut self, message: M) {
        self.waiting.push((None, message));
    }

    /// Sends a message from the server to one client. If that has left, the message is dropped.
    pub fn send_to(&mut self, client: ClientId, message: M) {
        self.waiting.push((Some(client), message));
    }
}

/// The inbox and the outbox of a type that is not known here.
pub(crate) trait MessageAccess: Send + Sync {
    fn add_inbox(&self, world: &mut World);
    fn add_outbox(&self, world: &mut World);
    fn deliver(&self, world: &mut World, sender: ClientId, cost: usize, bytes: &[u8]) -> Result;
    fn each_unread(&self, world: &World, visit: &mut dyn FnMut(ClientId, usize));
    /// Empties the outbox. A message that cannot be encoded gives an error in its place.
    fn take(&self, world: &mut World) -> Vec<(Option<ClientId>, Result<Vec<u8>>)>;
    fn check(&self, bytes: &[u8]) -> Result;
    fn remap(&self, bytes: &[u8], map: Map<'_>) -> Result<Vec<u8>>;
}

pub(crate) struct MessagesOf<M>(pub(crate) PhantomData<fn() -> M>);

impl<M: Data + Send + Sync> MessageAccess for MessagesOf<M> {
    fn add_inbox(&self, world: &mut World) {
        if !world.has_resource::<Inbox<M>>() {
            world.insert_resource(Inbox::<M> { waiting: Vec::new(), cost: 0 });
        }
    }

    fn add_outbox(&self, world: &mut World) {
        if !world.has_resource::<Outbox<M>>() {
            world.insert_resource(Outbox::<M> { waiting: Vec::new() });
        }
    }

    fn deliver(&self, world: &mut World, sender: ClientId, cost: usize, bytes: &[u8]) -> Result {
        let message = sheaf_ecs::schema::decode(bytes)?;
        self.add_inbox(world);
        let inbox = world.resource_mut::<Inbox<M>>()?;
        // The server has a limit for each client instead.
        let is_full = sender == ClientId::SERVER && inbox.cost + cost > MAX_UNREAD_AT_CLIENT;
        let dropped = if is_full { inbox.read().len() } else { 0 };
        inbox.cost += cost;
        inbox.waiting.push((sender, cost, message));
        if is_full {
            let problem =
                format!("{dropped} unread messages `{}` were dropped", M::schema().name());
            return Err(Error::misuse(problem, "read every `Inbox`, also one that is not needed"));
        }
        Ok(())
    }

    fn each_unread(&self, world: &World, visit: &mut dyn FnMut(ClientId, usize)) {
        if let Ok(inbox) = world.resource::<Inbox<M>>() {
            inbox.waiting.iter().for_each(|(sender, cost, _)| visit(*sender, *cost));
        }
    }

    fn take(&self, world: &mut World) -> Vec<(Option<ClientId>, Result<Vec<u8>>)> {
        let Ok(outbox) = world.resource_mut::<Outbox<M>>() else { return Vec::new() };
        let encoded = |message: M| {
            let mut bytes = Vec::new();
            encode(&message, &mut bytes)?;
            Ok(bytes)
        };
        outbox.waiting.drain(..).map(|(receiver, message)| (receiver, encoded(message))).collect()
    }

    fn check(&self, bytes: &[u8]) -> Result {
        values::check::<M>(bytes)
    }

    fn remap(&self, bytes: &[u8], map: Map<'_>) -> Result<Vec<u8>> {
        values::remap::<M>(bytes, map)
    }
}
