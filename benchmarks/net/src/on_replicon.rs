//! The crowd on bevy_replicon, at its best. Its components are rounded and packed already, and the
//! scene tells it who has come into view, so its time includes no rounding, search or network.

use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_replicon::client::confirm_history::ConfirmHistory;
use bevy_replicon::prelude::*;
use bevy_replicon::server::server_tick::ServerTick;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::server::visibility::registry::FilterRegistry;
use bevy_replicon::shared::backend::channels::Channel as Delivery;
use bevy_replicon::shared::replication::registry::ReplicationRegistry;
use bevy_replicon::shared::server_entity_map::ServerEntityMap;
use bevy_replicon::test_app::{ServerTestAppExt, TestClientEntity};
use serde::{Deserialize, Serialize};
use sheaf_net::ClientId;
use sheaf_net::transport::{Channel, MemoryNetwork, MemoryTransport, Transport, TransportEvent};

use crate::Contender;
use crate::scene::{CLIENTS, Member, STEP, Scene, Sight, WALKERS};

/// Centimetres in 16 bits each, which just cover the scene.
#[derive(Component, Serialize, Deserialize, PartialEq)]
struct Position([[u8; 2]; 3]);

#[derive(Component, Serialize, Deserialize, PartialEq)]
struct Heading(u16);

fn components(member: &Member) -> (Position, Heading) {
    let (position, heading) = member.sight();
    (Position(position.map(|one| (one as i16).to_le_bytes())), Heading(heading as u16))
}

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        StatesPlugin,
        RepliconPlugins.set(ServerPlugin::new(PostUpdate)),
    ));
    app.replicate::<Position>().replicate::<Heading>().finish();
    app
}

struct Client {
    app: App,
    /// Its entity on the server.
    entity: Entity,
    transport: MemoryTransport,
}

pub struct Game {
    server: App,
    transport: MemoryTransport,
    near: FilterBit,
    members: Vec<Entity>,
    clients: Vec<Client>,
    bytes: u64,
}

/// Sends a message with the number of its channel in front, which is not counted.
fn send(
    transport: &mut MemoryTransport,
    client: usize,
    channels: &[Delivery],
    channel: usize,
    message: &[u8],
) {
    let is_reliable = !matches!(channels[channel], Delivery::Unreliable);
    let kind = if is_reliable { Channel::Reliable } else { Channel::Unreliable };
    transport.send(ClientId(client as u64), kind, &[&[channel as u8], message].concat());
}

/// The client, the channel and the bytes of each message that has arrived.
fn receive(
    transport: &mut MemoryTransport,
) -> impl Iterator<Item = (usize, usize, Vec<u8>)> + use<> {
    let mut events = Vec::new();
    transport.poll(STEP, &mut events).unwrap();
    events.into_iter().filter_map(|event| match event {
        TransportEvent::Received(client, _, mut bytes) => {
            Some((client.0 as usize, bytes.remove(0).into(), bytes))
        }
        _ => None,
    })
}

impl Game {
    pub fn new(scene: &Scene, network: &MemoryNetwork) -> Self {
        let mut server = app();
        let near = server.world_mut().resource_scope(|world, mut filters: Mut<FilterRegistry>| {
            world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
                filters.register_scope::<Entity>(world, &mut registry, ScopeLifetime::WhileVisible)
            })
        });
        let clients = Vec::from_iter((0..CLIENTS as u64).map(|id| {
            let mut app = app();
            server.connect_client(&mut app);
            let entity = **app.world().resource::<TestClientEntity>();
            Client { app, entity, transport: network.connect(ClientId(id)) }
        }));
        let world = server.world_mut();
        let spawn = |member| world.spawn((Replicated, components(member))).id();
        let members = Vec::from_iter(scene.members.iter().map(spawn));
        for (client, seen) in clients.iter().zip(&scene.seen) {
            let mut visibility = world.get_mut::<ClientVisibility>(client.entity).unwrap();
            members
                .iter()
                .zip(seen)
                .for_each(|(one, is_seen)| visibility.set(*one, near, *is_seen));
        }
        Self { server, transport: network.server(), near, members, clients, bytes: 0 }
    }
}

impl Contender for Game {
    fn write(&mut self, scene: &Scene) {
        for (entity, walker) in self.members.iter().zip(&scene.members[..WALKERS]) {
            let (position, heading) = components(walker);
            let mut entity = self.server.world_mut().entity_mut(*entity);
            entity.get_mut::<Position>().unwrap().set_if_neq(position);
            entity.get_mut::<Heading>().unwrap().set_if_neq(heading);
        }
    }

    fn serve(&mut self, scene: &Scene) -> Duration {
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        for (client, channel, bytes) in receive(&mut self.transport) {
            messages.insert_received(self.clients[client].entity, channel, bytes);
        }

        let start = Instant::now();
        for &(client, member) in &scene.crossings {
            let world = self.server.world_mut();
            let mut visibility =
                world.get_mut::<ClientVisibility>(self.clients[client].entity).unwrap();
            visibility.set(self.members[member], self.near, scene.seen[client][member]);
        }
        self.server.update();
        let time = start.elapsed();

        let world = self.server.world_mut();
        let channels = world.resource::<RepliconChannels>().server_channels().to_vec();
        for (entity, channel, message) in world.resource_mut::<ServerMessages>().drain_sent() {
            let client = self.clients.iter().position(|client| client.entity == entity).unwrap();
            self.bytes += message.len() as u64;
            send(&mut self.transport, client, &channels, channel, &message);
        }
        time
    }

    fn update_clients(&mut self) {
        for (number, Client { app, transport, .. }) in self.clients.iter_mut().enumerate() {
            let mut messages = app.world_mut().resource_mut::<ClientMessages>();
            receive(transport)
                .for_each(|(_, channel, bytes)| messages.insert_received(channel, bytes));
            app.update();
            let channels = app.world().resource::<RepliconChannels>().client_channels().to_vec();
            for (channel, message) in app.world_mut().resource_mut::<ClientMessages>().drain_sent()
            {
                send(transport, number, &channels, channel, &message);
            }
        }
    }

    fn bytes(&self) -> u64 {
        self.bytes
    }

    fn ticks(&mut self, client: usize) -> [u64; 2] {
        let world = self.clients[client].app.world_mut();
        let newest =
            world.query::<&ConfirmHistory>().iter(world).map(|one| one.last_tick().get()).max();
        [self.server.world().resource::<ServerTick>().get().into(), newest.unwrap_or(0).into()]
    }

    fn tick_of(&self, client: usize, member: usize) -> Option<u64> {
        let world = self.clients[client].app.world();
        let copy = world.resource::<ServerEntityMap>().to_client().get(&self.members[member])?;
        Some(world.get::<ConfirmHistory>(*copy)?.last_tick().get().into())
    }

    fn sights(&mut self, client: usize) -> Vec<Sight> {
        let world = self.clients[client].app.world_mut();
        let sight = |(position, heading): (&Position, &Heading)| {
            (position.0.map(|bytes| i16::from_le_bytes(bytes).into()), heading.0.into())
        };
        world.query::<(&Position, &Heading)>().iter(world).map(sight).collect()
    }
}
