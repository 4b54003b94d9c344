//! The components by which a game says what is sent to whom.

use std::collections::BTreeSet;
use std::fmt;

use hashbrown::HashMap;
use sheaf_ecs::prelude::*;

/// Names a client. The game chooses it when it lets the client in, so it can last across connections.
#[derive(Data, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[data(name = "net::ClientId")]
pub struct ClientId(pub u64);

impl ClientId {
    /// The sender of the messages that a client gets. No client can have this id.
    pub const SERVER: Self = Self(u64::MAX);
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::SERVER => f.write_str("the server"),
            Self(number) => write!(f, "client {number}"),
        }
    }
}

/// Marks an entity that clients may see. No other entity is sent.
#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[data(name = "net::Replicated")]
pub struct Replicated;

/// Gives an entity and its replicated descendants to a client, which always sees them, gets their
/// `owner_only` components and predicts them. The client's input goes to this entity alone.
#[derive(Component, Data, Clone, Copy, Debug, PartialEq, Eq)]
#[component(requires(Replicated))]
#[data(name = "net::Owner")]
pub struct Owner(pub ClientId);

/// Marks an entity that a client shows as it predicts it, and does not interpolate.
///
/// A client finds it on all that it owns. On the server, put it on what every client should
/// predict, such as the ball.
#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[data(name = "net::Predicted")]
pub struct Predicted;

/// The server keeps one entity with this component for each client that has joined. It despawns
/// the entity, and so its children, when the client leaves.
#[derive(Component, Data, Clone, Copy, Debug, PartialEq, Eq)]
#[data(name = "net::Connection")]
pub struct Connection(pub ClientId);

/// On a client, marks the copy of a server's entity. A predicted spawn lacks it until the server
/// has confirmed it.
#[derive(Component, Data, Clone, Copy, Debug, PartialEq, Eq)]
#[data(name = "net::Remote")]
pub struct Remote {
    // These are bits, since a clone or a merge must not translate them.
    on_server: u64,
    /// The copy itself. A clone of it has this component too, but is no copy.
    copy: u64,
}

impl Remote {
    /// The entity's id on the server. It stays the same when the entity leaves view and returns.
    pub fn on_server(self) -> Entity {
        Entity::from_bits(self.on_server).unwrap_or(Entity::DANGLING)
    }

    pub(crate) fn new(on_server: Entity, copy: Entity) -> Self {
        Self { on_server: on_server.to_bits(), copy: copy.to_bits() }
    }

    /// Whether this was made for `entity`, and not cloned from another.
    pub(crate) fn is_of(self, entity: Entity) -> bool {
        self.copy == entity.to_bits()
    }
}

/// Lets the entity's owner see what is near it, once the server has
/// [`limit_by_distance`](crate::Server::limit_by_distance).
#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
#[data(name = "net::Viewer")]
pub struct Viewer {
    /// An entity comes into view at this distance.
    #[data(range = 0.0..)]
    pub radius: f32,
    /// It leaves view this much further out, so that it does not come and go at the edge.
    #[data(range = 0.0..)]
    pub margin: f32,
}

impl Viewer {
    /// A viewer whose margin is a tenth of its radius.
    pub fn new(radius: f32) -> Self {
        Self { radius, margin: radius / 10.0 }
    }
}

/// Exempts an entity from the test of distance.
#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[data(name = "net::AlwaysNear")]
pub struct AlwaysNear;

/// Hides an entity and its descendants from all clients but these and its owner.
#[derive(Component, Data, Clone, Debug, Default, PartialEq, Eq)]
#[data(name = "net::VisibleTo")]
pub struct VisibleTo(pub BTreeSet<ClientId>);

impl FromIterator<ClientId> for VisibleTo {
    fn from_iter<I: IntoIterator<Item = ClientId>>(clients: I) -> Self {
        Self(clients.into_iter().collect())
    }
}

/// How often an entity is sent when a client's budget is short, beside one without this component.
/// It counts as at least 0.01 and at most 100.
#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
#[data(name = "net::Importance")]
pub struct Importance(#[data(range = 0.01..=100.0, default = 1.0)] pub f32);

/// The client that owns `entity`, or its nearest ancestor in an unbroken line of replicated ones.
pub(crate) fn owner_of(world: &World, entity: Entity) -> Option<ClientId> {
    let ancestors = world.ancestors(entity).take_while(|other| world.has::<Replicated>(*other));
    let mut line = std::iter::once(entity).chain(ancestors);
    line.find_map(|one| world.has::<Owner>(one).then(|| world.get::<Owner>(one).ok()).flatten())
        .map(|owner| owner.0)
}

/// The server's entity of which `entity` is a client's copy.
pub(crate) fn original_of(world: &World, entity: Entity) -> Option<Entity> {
    let remote = world.get::<Remote>(entity).ok()?;
    remote.is_of(entity).then(|| remote.on_server())
}

/// A handle that stands for an entity which the other side has and this side cannot reach.
///
/// It is alive nowhere, since an index would have to be reused two billion times to reach its
/// generation. Different entities get different handles, so a set of them keeps its size.
pub(crate) fn unreachable(entity: Entity) -> Entity {
    if entity == Entity::DANGLING {
        return entity;
    }
    // The second bit is cleared because transient entities have the highest generations.
    let bits = (entity.to_bits() | 1 << 63) & !(1 << 62);
    Entity::from_bits(bits).unwrap_or(Entity::DANGLING)
}

/// Replaces the handles in one value that a client may not know by dead ones.
///
/// They are numbered as they turn up. So they tell nothing of their entities, and a set keeps its size.
#[derive(Default)]
pub(crate) struct Blanks(HashMap<Entity, Entity>);

impl Blanks {
    pub(crate) fn unless(&mut self, is_known: bool, entity: Entity) -> Entity {
        /// No index is reused this often, so these handles differ from all others of `unreachable`.
        const GENERATION: u64 = 1 << 29;
        if is_known || entity == Entity::DANGLING {
            return entity;
        }
        let blank = Entity::from_bits(GENERATION << 32 | self.0.len() as u64);
        *self.0.entry(entity).or_insert(blank.map_or(Entity::DANGLING, unreachable))
    }
}
