//! Playing together: a host that runs the battle, and guests that predict their own ships.

use std::net::SocketAddr;
use std::time::Duration;

use glam::Vec2;
use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::drawing::{Canvas, Drawing, Notice};
use crate::simulation::{self, Crew, Hull, Online, Player, Position};
use crate::{Button, Buttons, Result};

/// The server, which has no ship of its own.
pub struct Host {
    /// The battle as it really is.
    pub world: World,
    /// The rules.
    pub simulation: Schedule,
    /// The connections.
    pub server: Server,
    secret: Secret,
    address: SocketAddr,
    tickets: u64,
}

impl Host {
    /// Starts the battle, which waits for a first guest. It listens on loopback unless `listen` says otherwise.
    pub fn new(level: Scene, listen: Option<SocketAddr>) -> Result<Self> {
        let protocol = simulation::protocol(&level);
        let mut world = World::new();
        let mut simulation = Schedule::new();
        simulation.install(&mut world, Online(level))?.install(&mut world, Crew)?;
        simulation::start_battle(&mut world)?;

        let defaults = UdpOptions::default();
        let transport =
            UdpServer::bind(UdpOptions { listen: listen.unwrap_or(defaults.listen), ..defaults })?;
        let secret = transport.secret().clone();
        let address = transport.address();
        let server = Server::new(&mut world, &protocol, transport)?;
        Ok(Self { world, simulation, server, secret, address, tickets: 0 })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A ticket for a new guest.
    pub fn invite(&mut self) -> Ticket {
        self.tickets += 1;
        self.secret.ticket(self.address, ClientId(self.tickets))
    }

    /// Lets `delta` pass.
    pub fn run(&mut self, delta: Duration) -> Result {
        Ok(self.server.run(&mut self.world, &mut self.simulation, delta)?)
    }
}

/// A player or a bot.
pub struct Guest {
    /// The battle as this guest sees it.
    pub world: World,
    /// The connection.
    pub client: Client,
    simulation: Schedule,
    /// A bot is never drawn, and so never has this.
    drawing: Option<Schedule>,
}

impl Guest {
    /// Starts to connect. The level must be the host's, since it defines the shots.
    pub fn new(level: Scene, ticket: &Ticket) -> Result<Self> {
        let protocol = simulation::protocol(&level);
        let mut world = World::new();
        let mut simulation = Schedule::new();
        simulation.install(&mut world, Online(level))?;
        simulation::start_battle(&mut world)?;
        let client = Client::new(&mut world, &protocol, UdpClient::connect(ticket)?)?;
        Ok(Self { world, client, simulation, drawing: None })
    }

    /// Lets `delta` pass with these buttons held.
    pub fn run(&mut self, buttons: Buttons, delta: Duration) -> Result {
        // Blasts that were not drawn in the last frame never will be.
        self.world.resource_mut::<Inbox<simulation::Blast>>()?.read().for_each(drop);
        self.client.set_input(&buttons)?;
        Ok(self.client.run(&mut self.world, &mut self.simulation, delta)?)
    }

    /// This guest's ship, if it has one.
    pub fn ship(&self) -> Option<Entity> {
        self.world.query::<Entity>().with::<(Player, Predicted)>().iter().next()
    }

    /// What a bot would press: it shoots at the nearest enemy, and circles it at a distance.
    pub fn bot_buttons(&self) -> Buttons {
        let own = self.ship().and_then(|ship| Some(self.world.get::<Position>(ship).ok()?.0));
        let enemies = self.world.query::<&Position>().with::<Hull>().without::<Player>();
        let offsets = enemies.iter().filter_map(|enemy| Some(enemy.0 - own?));
        let Some(offset) = offsets.min_by(|a, b| a.length().total_cmp(&b.length())) else {
            return Buttons::default();
        };
        let heading = if offset.length() < 140.0 { -offset } else { offset.perp() };
        let moves = pressed(heading, [Button::Left, Button::Right, Button::Up, Button::Down]);
        let shots = [Button::FireLeft, Button::FireRight, Button::FireUp, Button::FireDown];
        moves.chain(pressed(offset, shots)).collect()
    }

    /// Draws a frame, `delta` after the last.
    pub fn draw(&mut self, delta: Duration) -> Result<&Canvas> {
        let mut drawing = match self.drawing.take() {
            Some(drawing) => drawing,
            None => {
                let mut drawing = Schedule::presentation();
                drawing.install(&mut self.world, Drawing)?;
                drawing
            }
        };
        if self.ship().is_none() {
            let words = if self.client.id().is_some() { "STAND BY" } else { "CONNECTING" };
            self.world.insert_resource(Notice::new(words));
        }
        let drawn = drawing.run(&mut self.world, delta);
        self.drawing = Some(drawing);
        drawn?;
        Ok(self.world.resource()?)
    }
}

/// The buttons of a pad that come nearest to a direction.
fn pressed(direction: Vec2, pad: [Button; 4]) -> impl Iterator<Item = Button> {
    let Vec2 { x, y } = direction.normalize_or_zero();
    let leanings = pad.into_iter().zip([-x, x, -y, y]);
    leanings.filter(|(_, leaning)| *leaning > 0.38).map(|(button, _)| button)
}
