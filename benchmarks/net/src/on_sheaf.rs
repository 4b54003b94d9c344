//! The crowd on sheaf-net. Its time includes the search for what is near, rounding, and the network in memory.

use std::time::{Duration, Instant};

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::Contender;
use crate::scene::{self, CLIENTS, MARGIN, RADIUS, STEP, Scene, Sight, WALKERS};

#[derive(Component, Data, Clone, Copy)]
struct Position([f32; 3]);

#[derive(Component, Data, Clone, Copy)]
struct Heading(f32);

pub struct Game {
    world: World,
    server: Server,
    members: Vec<Entity>,
    clients: Vec<(World, Client)>,
}

impl Game {
    pub fn new(scene: &Scene, network: &MemoryNetwork) -> Self {
        let mut protocol = Protocol::new("crowd");
        protocol.component::<Position>().precision(0.01);
        protocol.component::<Heading>().precision(1.0);

        let mut world = World::new();
        world.insert_resource(Time::with_step(STEP, 1).unwrap());
        let mut server = Server::new(&mut world, &protocol, network.server()).unwrap();
        server.limit_by_distance(&mut world, |at: &Position| [at.0[0], at.0[2]]).unwrap();
        let members = Vec::from_iter(scene.members.iter().enumerate().map(|(number, member)| {
            let viewer = Viewer { radius: RADIUS, margin: MARGIN };
            let client = (number < CLIENTS).then_some((Owner(ClientId(number as u64)), viewer));
            world.spawn((Replicated, Position(member.position), Heading(member.heading), client))
        }));
        let clients = Vec::from_iter((0..CLIENTS as u64).map(|id| {
            let mut world = World::new();
            let client = Client::new(&mut world, &protocol, network.connect(ClientId(id))).unwrap();
            (world, client)
        }));
        let mut game = Self { world, server, members, clients };
        // The clients join before anyone moves, so that the margins of their views are the model's.
        game.update_clients();
        game.serve(scene);
        game
    }
}

impl Contender for Game {
    fn write(&mut self, scene: &Scene) {
        Schedule::new().step(&mut self.world).unwrap();
        for (entity, walker) in self.members.iter().zip(&scene.members[..WALKERS]) {
            let (position, heading) = self.world.get_mut::<(Position, Heading)>(*entity).unwrap();
            if scene.is_moving {
                position.0 = walker.position;
            }
            if scene.is_moving && walker.has_turned {
                heading.0 = walker.heading;
            }
        }
    }

    fn serve(&mut self, _: &Scene) -> Duration {
        let start = Instant::now();
        self.server.receive(&mut self.world, STEP).unwrap();
        self.server.send(&mut self.world).unwrap();
        start.elapsed()
    }

    fn update_clients(&mut self) {
        self.clients
            .iter_mut()
            .for_each(|(world, client)| client.run_without_prediction(world, STEP).unwrap());
    }

    fn bytes(&self) -> u64 {
        self.server.traffic().map(|traffic| traffic.bytes).sum()
    }

    fn ticks(&mut self, client: usize) -> [u64; 2] {
        [self.server.tick(), self.clients[client].1.confirmed_tick()]
    }

    fn tick_of(&self, client: usize, member: usize) -> Option<u64> {
        self.clients[client].1.tick_of(self.members[member])
    }

    fn sights(&mut self, client: usize) -> Vec<Sight> {
        let all = self.clients[client].0.query::<(&Position, &Heading)>();
        all.iter().map(|(position, heading)| scene::sight(position.0, heading.0)).collect()
    }
}
