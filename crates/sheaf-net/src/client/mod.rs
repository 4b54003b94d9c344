//! The client: its calls, and the order of its work in a frame.

mod apply;
mod clock;
mod interpolate;
mod link;
mod links;
mod mirror;
mod predict;
mod states;

use std::any::{TypeId, type_name};
use std::fmt;
use std::time::Duration;

use sheaf_ecs::prelude::*;

use crate::end::{NetworkEnd, Role};
use crate::protocol::values::encoded;
use crate::protocol::{Catalogue, check_phases};
use crate::transport::Transport;
use crate::{ClientId, Error, Protocol, Result};
use interpolate::Scope;
use link::Link;
use predict::Timeline;

/// How far behind the newest tick a client shows what it interpolates, unless it is told otherwise.
const DEFAULT_DELAY: f64 = 2.0;

/// The transient resource that a client's world has, and a server's lacks.
#[derive(Resource, Debug)]
#[resource(transient)]
pub struct LocalClient(pub(crate) Option<ClientId>);

impl LocalClient {
    /// The client's id, once the server has let it join.
    pub fn id(&self) -> Option<ClientId> {
        self.0
    }
}

/// A run condition for the systems that decide what clients do not predict, such as damage and the
/// spawning of enemies. It holds on a server and in a single-player game.
pub fn has_authority(client: Option<Res<LocalClient>>) -> bool {
    client.is_none()
}

/// Keeps a world like the part of the server's that this client may see.
///
/// Call [`run`](Self::run) once a frame to predict, or
/// [`run_without_prediction`](Self::run_without_prediction) only to watch.
/// Entities get ids of this world's own, and the handles inside values are translated.
pub struct Client {
    end: NetworkEnd,
    catalogue: Catalogue,
    link: Link,
    timeline: Timeline,
    /// The encoded input that the coming steps get.
    input: Vec<u8>,
    delay: f64,
}

impl Client {
    /// Starts to connect. The world gets the protocol's types, inboxes and outboxes. Every later
    /// call takes that world, which any earlier server or client loses.
    ///
    /// Fails if the protocol has a mistake.
    pub fn new(
        world: &mut World,
        protocol: &Protocol,
        transport: impl Transport + 'static,
    ) -> Result<Self> {
        let catalogue = Catalogue::new(protocol, world)?;
        Ok(Self {
            end: NetworkEnd::claim(world, &catalogue, Role::Client),
            input: catalogue.input.as_ref().map_or(Vec::new(), |input| input.at_rest.clone()),
            link: Link::new(Box::new(transport), world.time().step()),
            catalogue,
            timeline: Timeline::default(),
            delay: DEFAULT_DELAY,
        })
    }

    /// Drops the present connection, and starts another. The world keeps what it shows until the new
    /// server answers, and its replicated entities then get new ids.
    pub fn reconnect(&mut self, transport: impl Transport + 'static) {
        self.link = Link::new(Box::new(transport), self.link.step);
        self.timeline.forget_ticks();
    }

    /// Sets what the player says in each step from now on.
    ///
    /// Fails if `I` is not the protocol's input, or if the server would refuse the value.
    pub fn set_input<I: Data>(&mut self, input: &I) -> Result {
        let listed = self.catalogue.input.as_ref().filter(|one| one.id == TypeId::of::<I>());
        let listed = listed.ok_or_else(|| {
            let problem = format!("`{}` is not the protocol's input", type_name::<I>());
            Error::misuse(problem, "list it with `Protocol::input`")
        })?;
        let bytes = encoded(input)?;
        listed.check(&bytes)?;
        self.input = bytes;
        Ok(())
    }

    /// Lets `delta` pass, in place of `schedule.run`. The client goes back to the newest tick from
    /// the server, takes on its values, and steps up to the tick at which its input will arrive.
    /// It then writes the interpolated values of the entities that it does not predict.
    ///
    /// The world's types must be fit for snapshots. Between two calls, change its state only through
    /// [`edit`](Self::edit). Fails with [`Error::Disconnected`] once the connection has ended, and
    /// with the first error of a system after the frame is complete.
    pub fn run(&mut self, world: &mut World, schedule: &mut Schedule, delta: Duration) -> Result {
        check_phases(schedule)?;
        self.end.check(world)?;
        let is_untouched = self.timeline.is_untouched(world);
        self.link.receive(world, &self.catalogue, delta, self.delay)?;
        self.link.add_inputs(&self.input);
        let started = self.start_up(world, schedule);
        let stepped = if self.link.can_predict(&self.catalogue) {
            self.timeline.advance(world, schedule, &mut self.link, &self.catalogue)
        } else {
            // Nothing will undo the steps of an earlier connection, and the next server may count fewer.
            world.confirm_steps(world.time().steps());
            world.forget_undone_events();
            self.apply_in_place(world)
        };
        let shown = interpolate::show(world, &self.link, &self.catalogue, Scope::Unpredicted);
        let sent = self.link.send(world, &self.catalogue);
        self.timeline.note_shown(world);
        started.and(stepped).and(shown).and(sent)?;
        if is_untouched { Ok(()) } else { Err(Error::ChangedOutsideStep) }
    }

    /// As [`run`](Self::run), for a client that predicts nothing. It applies what has arrived,
    /// interpolates every entity, and sends its input. The game may change the world between two
    /// calls, but each tick puts back whatever the protocol lists.
    pub fn run_without_prediction(&mut self, world: &mut World, delta: Duration) -> Result {
        self.end.check(world)?;
        self.link.receive(world, &self.catalogue, delta, self.delay)?;
        self.link.add_inputs(&self.input);
        self.apply_in_place(world)?;
        interpolate::show(world, &self.link, &self.catalogue, Scope::All)?;
        self.link.send(world, &self.catalogue)
    }

    /// Runs the game's set-up before anything of the server's is in the world, where their keys and
    /// states would collide.
    fn start_up(&mut self, world: &mut World, schedule: &mut Schedule) -> Result {
        if !self.link.has_joined || self.timeline.has_begun() {
            return Ok(());
        }
        let outcome = schedule.start_up(world);
        apply::sort_out_spawns(world, self.link.id);
        Ok(outcome?)
    }

    fn apply_in_place(&mut self, world: &mut World) -> Result {
        self.timeline.abandon(world)?;
        apply::in_place(world, &mut self.link.mirror, &self.catalogue)
    }

    /// Changes the state of a predicting client's world, such as to open a menu. The change is made
    /// before the next step, and again whenever that step is replayed.
    pub fn edit(&mut self, change: impl Fn(&mut World) -> sheaf_ecs::Result<()> + Send + 'static) {
        self.timeline.edit(Box::new(change));
    }

    /// Sets how many ticks behind the newest the interpolated entities are shown. The default of 2
    /// hides one lost packet, and 0 shows each value as soon as the slowest packets would bring it.
    pub fn set_interpolation_delay(&mut self, ticks: u8) {
        self.delay = ticks.into();
    }

    /// The client's id, once the server has let it join.
    pub fn id(&self) -> Option<ClientId> {
        self.link.joined_id()
    }

    /// This world's copy of one of the server's entities, if it has one.
    pub fn copy_of(&self, on_server: Entity) -> Option<Entity> {
        self.link.mirror.find(on_server)?.local
    }

    /// The newest tick that has arrived.
    pub fn confirmed_tick(&self) -> u64 {
        self.link.mirror.tick
    }

    /// The tick of the newest values that have arrived for one of the server's entities.
    pub fn tick_of(&self, on_server: Entity) -> Option<u64> {
        Some(self.link.mirror.find(on_server)?.newest().tick)
    }

    /// The tick that the client has predicted up to, and given an input for.
    pub fn predicted_tick(&self) -> u64 {
        self.link.present
    }

    /// The tick, with its fraction, at which interpolated entities are shown.
    pub fn shown_tick(&self) -> f64 {
        self.link.clock.shown
    }

    /// How far the frames have got from the latest predicted step towards the next, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        (self.link.clock.predicted - self.link.present as f64).clamp(0.0, 1.0) as f32
    }

    /// The time that a packet takes to the server and back, as lately measured.
    pub fn round_trip(&self) -> Duration {
        let seconds = self.link.step.as_secs_f64() * self.link.clock.round_trip;
        Duration::try_from_secs_f64(seconds).unwrap_or_default()
    }

    /// How many of the server's ticks have shown a predicted entity to be wrong.
    pub fn corrections(&self) -> u64 {
        self.timeline.corrections
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("id", &self.id())
            .field("confirmed_tick", &self.confirmed_tick())
            .finish_non_exhaustive()
    }
}
