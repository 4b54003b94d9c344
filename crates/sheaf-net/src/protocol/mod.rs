//! The list of what a game sends, which its server and its clients share.

pub(crate) mod access;
mod catalogue;
pub(crate) mod layout;
mod manifest;
mod named;
pub(crate) mod values;

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use sheaf_ecs::prelude::*;
use sheaf_ecs::schema::{decode, encode};

use crate::messages::{MessageAccess, MessagesOf};
use crate::{Error, Owner, Predicted, Result};
use access::{Access, InputAccess, Of, StateAccess};
pub(crate) use catalogue::{Catalogue, Kind};
pub(crate) use manifest::Manifest;
use values::{Remap, Stack};

/// Gives the encoded value that lies a fraction of the way from one to another.
pub(crate) type Blend = Arc<dyn Fn(&[u8], &[u8], f32) -> Result<Vec<u8>> + Send + Sync>;

/// Lists the types that travel between a server and its clients. Nothing else does.
///
/// Both ends need the same list, in any order. Mistakes in it are reported by
/// [`Server::new`](crate::Server::new) and [`Client::new`](crate::Client::new).
#[derive(Clone)]
pub struct Protocol {
    name: String,
    listed: Vec<Listed>,
    inputs: Vec<Input>,
    messages: Vec<Message>,
    states: Vec<State>,
}

/// One kind of replicated data, as the game has asked for it.
#[derive(Clone)]
struct Listed {
    /// It is that of `Value` for a type that is listed by name.
    id: TypeId,
    /// What the manifest calls it.
    label: String,
    source: Source,
    is_owner_only: bool,
    /// It was listed for the owner alone without the game asking, so the game may still widen that.
    is_implied: bool,
    /// Each is the path of a field, or nothing for the whole value.
    precisions: Vec<(String, f64)>,
    is_interpolated: bool,
    blend: Option<Blend>,
    is_rewindable: bool,
}

#[derive(Clone)]
enum Source {
    Rust(Binding),
    /// A name, and what looks it up in each end's world.
    Named(String, fn(&World, &str) -> Result<Binding>),
}

/// How the values of a listed type are reached in one world.
#[derive(Clone)]
struct Binding {
    access: Access,
    schema: Schema,
    remap: Remap,
}

impl Listed {
    fn set_precision(&mut self, path: &str, precision: f64) {
        self.precisions.retain(|(other, _)| other != path);
        self.precisions.push((path.to_owned(), precision));
        self.precisions.sort_by(|a, b| a.0.cmp(&b.0));
    }
}

#[derive(Clone)]
struct Input {
    id: TypeId,
    access: &'static dyn InputAccess,
}

#[derive(Clone)]
pub(crate) struct Message {
    id: TypeId,
    pub(crate) schema: &'static Schema,
    pub(crate) access: &'static dyn MessageAccess,
    pub(crate) goes_to_server: bool,
    pub(crate) goes_to_clients: bool,
}

#[derive(Clone)]
pub(crate) struct State {
    id: TypeId,
    name: &'static str,
    pub(crate) access: &'static dyn StateAccess,
}

impl Protocol {
    /// An empty list. A client whose protocol has another name is refused, so put a version in the
    /// name to keep out builds that have the same types and other rules.
    pub fn new(name: impl Into<String>) -> Self {
        let mut protocol = Self {
            name: name.into(),
            listed: Vec::new(),
            inputs: Vec::new(),
            messages: Vec::new(),
            states: Vec::new(),
        };
        protocol.component::<Owner>().owner_only().listed.is_implied = true;
        protocol.component::<Predicted>();
        protocol.component::<Disabled>();
        protocol.component::<Paused>();
        protocol.list::<values::Clock>(Access::Clock);
        protocol
    }

    /// Sends the component `C` of [`Replicated`](crate::Replicated) entities to all who see them.
    ///
    /// [`Owner`] and the input go to the owner alone unless they are listed here. Listing a
    /// type again keeps the options that it was given.
    pub fn component<C: Component + Data>(&mut self) -> ComponentOptions<'_, C> {
        let listed = self.list::<C>(Access::Component(Arc::new(Of::<C>(PhantomData))));
        if std::mem::take(&mut listed.is_implied) {
            listed.is_owner_only = false;
        }
        ComponentOptions { listed, component: PhantomData }
    }

    /// Sends the resource `R`, or its absence, to every client.
    pub fn resource<R: Resource + Data>(&mut self) -> ResourceOptions<'_> {
        ResourceOptions(self.list::<R>(Access::Resource(Arc::new(Of::<R>(PhantomData)))))
    }

    /// Sends each link of `R`, with its payload, to the clients that see both of its ends.
    ///
    /// A source's targets keep their order unless `R` is symmetric, and so do a parent's children.
    pub fn relation<R: Relation + Data>(&mut self) -> RelationOptions<'_> {
        if TypeId::of::<R>() == TypeId::of::<ChildOf>() {
            self.list::<()>(Access::ChildOrder { is_private: false });
        }
        RelationOptions(self.list::<R>(Access::Relation(Arc::new(Of::<R>(PhantomData)))))
    }

    /// As [`component`](Self::component), for a run-time component. Each end's world must define
    /// it before that end is made, or have a Rust type of the same name and fields.
    ///
    /// It is written by value. So rounding and interpolation run its observers, and a number that a
    /// column has put outside its field's range fails the client's frame.
    pub fn component_named(&mut self, name: &str) -> ComponentOptions<'_, ComponentId> {
        let listed = self.list_named("component", name, named::component);
        ComponentOptions { listed, component: PhantomData }
    }

    /// As [`component_named`](Self::component_named), for a run-time resource.
    pub fn resource_named(&mut self, name: &str) -> ResourceOptions<'_> {
        ResourceOptions(self.list_named("resource", name, named::resource))
    }

    /// As [`component_named`](Self::component_named), for a run-time relation.
    pub fn relation_named(&mut self, name: &str) -> RelationOptions<'_> {
        RelationOptions(self.list_named("relation", name, named::relation))
    }

    /// Sends the keys of the entities that a client sees.
    pub fn keys(&mut self) {
        self.list::<String>(Access::Key);
    }

    /// Makes clients begin, restart and end the state `S` when the server does, with their own callbacks.
    pub fn state<S: Tag + Data>(&mut self) {
        self.list::<Stack>(Access::States);
        let id = TypeId::of::<S>();
        if self.states.iter().all(|state| state.id != id) {
            self.states.push(State { id, name: S::schema().name(), access: &Of::<S>(PhantomData) });
        }
    }

    /// Makes the component `I` what a client says in each step. It is written to the entities that
    /// have both an `I` and that client as their [`Owner`]. A protocol has at most one such type.
    ///
    /// The server refuses a value that is outside a field's `range`, or holds a float that is not finite.
    pub fn input<I: Component + Data + Default>(&mut self) {
        let id = TypeId::of::<I>();
        if self.listed.iter().all(|listed| listed.id != id) {
            self.component::<I>().owner_only().listed.is_implied = true;
        }
        if self.inputs.iter().all(|input| input.id != id) {
            self.inputs.push(Input { id, access: &Of::<I>(PhantomData) });
        }
    }

    /// Lets clients send `M` through an [`Outbox`](crate::Outbox) to the server's
    /// [`Inbox`](crate::Inbox). The server checks it as it does an [`input`](Self::input).
    pub fn message_to_server<M: Data + Send + Sync>(&mut self) {
        self.message::<M>().goes_to_server = true;
    }

    /// Lets the server send `M` through an [`Outbox`](crate::Outbox) to its clients'
    /// [`Inbox`](crate::Inbox).
    pub fn message_to_clients<M: Data + Send + Sync>(&mut self) {
        self.message::<M>().goes_to_clients = true;
    }

    fn message<M: Data + Send + Sync>(&mut self) -> &mut Message {
        let id = TypeId::of::<M>();
        let new = Message {
            id,
            schema: M::schema(),
            access: &MessagesOf::<M>(PhantomData),
            goes_to_server: false,
            goes_to_clients: false,
        };
        find_or_push(&mut self.messages, new, |message| message.id == id)
    }

    fn list<T: Data>(&mut self, access: Access) -> &mut Listed {
        let schema = T::schema().clone();
        let label = match access.has_type() {
            true => format!("{} `{}`", access.noun(), schema.name()),
            false => access.noun().to_owned(),
        };
        let binding = Binding { access, schema, remap: Arc::new(values::remap::<T>) };
        self.find_or_list(TypeId::of::<T>(), label, Source::Rust(binding))
    }

    fn list_named(
        &mut self,
        noun: &str,
        name: &str,
        bind: fn(&World, &str) -> Result<Binding>,
    ) -> &mut Listed {
        let source = Source::Named(name.to_owned(), bind);
        self.find_or_list(TypeId::of::<Value>(), format!("{noun} `{name}`"), source)
    }

    fn find_or_list(&mut self, id: TypeId, label: String, source: Source) -> &mut Listed {
        let new = Listed {
            id,
            label: label.clone(),
            source,
            is_owner_only: false,
            is_implied: false,
            precisions: Vec::new(),
            is_interpolated: false,
            blend: None,
            is_rewindable: false,
        };
        find_or_push(&mut self.listed, new, |listed| listed.id == id && listed.label == label)
    }
}

fn find_or_push<T>(list: &mut Vec<T>, new: T, is_same: impl Fn(&T) -> bool) -> &mut T {
    let position = list.iter().position(is_same).unwrap_or(list.len());
    if position == list.len() {
        list.push(new);
    }
    &mut list[position]
}

/// How a component is sent. See [`Protocol::component`].
pub struct ComponentOptions<'p, C> {
    listed: &'p mut Listed,
    component: PhantomData<fn() -> C>,
}

impl<C> ComponentOptions<'_, C> {
    /// Sends it only to the entity's [`Owner`].
    pub fn owner_only(&mut self) -> &mut Self {
        self.listed.is_owner_only = true;
        self
    }

    /// Rounds all its floats to multiples of `precision`, which then take few bits.
    ///
    /// The server's own values are rounded after every step, as are a client's predictions, so both
    /// simulate exactly what is sent. A change of less than half the precision in a step is lost.
    pub fn precision(&mut self, precision: f64) -> &mut Self {
        self.field_precision("", precision)
    }

    /// As [`precision`](Self::precision), for the floats in one field, such as `"pose.heading"`.
    pub fn field_precision(&mut self, path: &str, precision: f64) -> &mut Self {
        self.listed.set_precision(path, precision);
        self
    }

    /// Lets clients show it a little in the past on the entities that they do not predict, with its
    /// floats moving in a straight line between two received values.
    pub fn interpolated(&mut self) -> &mut Self {
        self.listed.is_interpolated = true;
        self
    }
}

impl<C: Data> ComponentOptions<'_, C> {
    /// As [`interpolated`](Self::interpolated), with the game's own way from one value to the next.
    /// Angles need that. The fraction runs from 0 to 1.
    pub fn interpolated_with(&mut self, blend: fn(&C, &C, f32) -> C) -> &mut Self {
        self.listed.blend = Some(Arc::new(move |from, to, fraction| {
            let mut bytes = Vec::new();
            encode(&blend(&decode(from)?, &decode(to)?, fraction), &mut bytes)?;
            Ok(bytes)
        }));
        self.interpolated()
    }

    /// Interpolates it, and keeps its recent values in the resource [`Past`](crate::Past).
    pub fn rewindable(&mut self) -> &mut Self {
        self.listed.is_rewindable = true;
        self.interpolated()
    }
}

/// How a resource is sent. See [`Protocol::resource`].
pub struct ResourceOptions<'p>(&'p mut Listed);

impl ResourceOptions<'_> {
    /// As [`ComponentOptions::precision`].
    pub fn precision(&mut self, precision: f64) -> &mut Self {
        self.field_precision("", precision)
    }

    /// As [`ComponentOptions::field_precision`].
    pub fn field_precision(&mut self, path: &str, precision: f64) -> &mut Self {
        self.0.set_precision(path, precision);
        self
    }
}

/// How a relation is sent. See [`Protocol::relation`].
pub struct RelationOptions<'p>(&'p mut Listed);

impl RelationOptions<'_> {
    /// Sends a link only to the [`Owner`] of its source. Children then keep their order only if
    /// their owner is their parent's.
    pub fn owner_only(&mut self) -> &mut Self {
        self.0.is_owner_only = true;
        self
    }
}

/// Fails if the schedule has a system that no step would run.
pub(crate) fn check_phases(schedule: &Schedule) -> Result {
    let unfixed = [Phase::First, Phase::Update, Phase::PostUpdate, Phase::Last];
    match schedule.timings().find(|system| unfixed.contains(&system.phase())) {
        Some(found) => {
            Err(Error::UnfixedSystem { system: found.name().to_owned(), phase: found.phase() })
        }
        None => Ok(()),
    }
}

impl fmt::Debug for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Protocol").field("name", &self.name).finish_non_exhaustive()
    }
}

impl<C> fmt::Debug for ComponentOptions<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ComponentOptions({})", self.listed.label)
    }
}

impl fmt::Debug for ResourceOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ResourceOptions({})", self.0.label)
    }
}

impl fmt::Debug for RelationOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RelationOptions({})", self.0.label)
    }
}
