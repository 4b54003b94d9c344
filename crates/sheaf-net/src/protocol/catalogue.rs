//! A protocol that has been checked, numbered and registered with a world.

use std::any::TypeId;
use std::sync::Arc;

use sheaf_ecs::prelude::*;

use super::access::{Access, ComponentAccess, InputAccess};
use super::layout::Layout;
use super::values::{self, Clock, Remap, Stack};
use super::{Binding, Blend, Listed, Manifest, Message, Protocol, Source, State};
use crate::wire::MAX_INPUT;
use crate::wire::row::Bytes;
use crate::{ClientId, Error, Predicted, Remote, Result};

/// The most kinds, and the most types of message, that a protocol can have.
const MAX_TYPES: usize = 1024;

/// What both ends know of the protocol. Each list is sorted by name, and a position in it is the
/// number on the wire.
pub(crate) struct Catalogue {
    pub(crate) kinds: Vec<Kind>,
    pub(crate) messages: Vec<Message>,
    pub(crate) states: Vec<State>,
    pub(crate) input: Option<Input>,
    /// The kind of the tag `Predicted`.
    pub(crate) predicted: u16,
    pub(crate) clock: u16,
    pub(crate) manifest: Manifest,
}

/// One kind of replicated data: a component, a relation, a resource, the keys and so on.
pub(crate) struct Kind {
    pub(crate) name: String,
    pub(crate) access: Access,
    pub(crate) layout: Layout,
    /// It is `None` if no value holds an entity.
    pub(crate) remap: Option<Remap>,
    pub(crate) blend: Option<Blend>,
    pub(crate) is_owner_only: bool,
    pub(crate) is_symmetric: bool,
    is_rewindable: bool,
}

pub(crate) struct Input {
    pub(crate) id: TypeId,
    pub(crate) access: &'static dyn InputAccess,
    pub(crate) component: Arc<dyn ComponentAccess>,
    pub(crate) remap: Remap,
    pub(crate) at_rest: Vec<u8>,
}

impl Catalogue {
    pub(crate) fn new(protocol: &Protocol, world: &mut World) -> Result<Self> {
        let mut manifest = Manifest::new(&protocol.name);
        let mut listed = protocol.listed.clone();
        listed.sort_by(|a, b| a.label.cmp(&b.label));
        hide_order_with_hierarchy(&mut listed);
        let kinds = listed.iter().map(|listed| Kind::new(listed, world, &mut manifest));
        let kinds = kinds.collect::<Result<Vec<_>>>()?;

        let mut messages = protocol.messages.clone();
        messages.sort_by_key(|message| message.schema.name());
        for message in &messages {
            let options = format!("{} {}", message.goes_to_server, message.goes_to_clients);
            let label = format!("message `{}`", message.schema.name());
            manifest.add(label, Some(message.schema), &options)?;
        }
        let mut states = protocol.states.clone();
        states.sort_by_key(|state| state.name);
        for state in &states {
            manifest.add(format!("state `{}`", state.name), None, "")?;
        }
        if kinds.len().max(messages.len()).max(states.len()) > MAX_TYPES {
            let problem = format!("the protocol lists over {MAX_TYPES} types");
            return Err(Error::misuse(problem, "join some of them into structs or enums"));
        }

        let number = |id| listed.iter().position(|listed| listed.id == id).unwrap_or(0) as u16;
        Ok(Self {
            kinds,
            messages,
            states,
            input: Input::new(protocol, &mut manifest)?,
            predicted: number(TypeId::of::<Predicted>()),
            clock: number(TypeId::of::<Clock>()),
            manifest,
        })
    }

    pub(crate) fn numbered(&self) -> impl Iterator<Item = (u16, &Kind)> {
        (0..).zip(&self.kinds)
    }

    pub(crate) fn components(&self) -> impl Iterator<Item = (u16, &Kind, &dyn ComponentAccess)> {
        self.numbered().filter_map(|(number, kind)| match &kind.access {
            Access::Component(access) => Some((number, kind, &**access)),
            _ => None,
        })
    }

    pub(crate) fn stack(&self, world: &World) -> Stack {
        let depths = self.states.iter().map(|state| state.access.depth(world));
        let found = depths.zip(0..).filter_map(|(depth, number)| Some((depth?, number)));
        let mut stack = Vec::from_iter(found);
        stack.sort_unstable();
        let entries = |number| self.states[usize::from(number)].access.times_entered(world);
        stack.into_iter().map(|(_, number)| (number, entries(number))).collect()
    }

    /// The encoded value of a kind that the world has only one of.
    pub(crate) fn global(&self, kind: &Kind, world: &World, tick: u64) -> Result<Option<Vec<u8>>> {
        match &kind.access {
            Access::Resource(access) => {
                let mut bytes = Vec::new();
                Ok(access.read(world, &mut bytes)?.then_some(bytes))
            }
            Access::Clock => values::encoded(&Clock::read(world, tick)?).map(Some),
            Access::States => values::encoded(&self.stack(world)).map(Some),
            _ => Ok(None),
        }
    }

    /// Rounds every replicated value of the world that has a precision.
    pub(crate) fn round(&self, world: &mut World) -> Result {
        let mut rounded = Vec::new();
        for kind in self.kinds.iter().filter(|kind| kind.layout.has_precision) {
            let mut changes = Vec::new();
            kind.access.each(world, &mut |entity, value| {
                if kind.layout.round(value, &mut rounded) {
                    changes.push((entity, Bytes::new(&rounded)));
                }
            })?;
            if let Some(value) = self.global(kind, world, 0)?
                && kind.layout.round(&value, &mut rounded)
            {
                changes.push((Entity::DANGLING, Bytes::new(&rounded)));
            }
            kind.overwrite(world, &changes)?;
        }
        Ok(())
    }

    /// Adds the world's present values to each `Past`.
    pub(crate) fn record_past(&self, world: &mut World, tick: u64, kept: u64) -> Result {
        for (.., access) in self.components().filter(|(_, kind, _)| kind.is_rewindable) {
            let mut values = Vec::new();
            access.each(world, &mut |entity, value| {
                if !entity.is_transient() {
                    values.push((entity, Bytes::new(value)));
                }
            })?;
            if let Some(frames) = access.past(world) {
                frames.push(tick, values, kept);
            }
        }
        Ok(())
    }

    /// Tells each `Past` which moment each client was showing.
    pub(crate) fn set_moments(&self, world: &mut World, moments: &[(ClientId, f64)]) {
        for (.., access) in self.components().filter(|(_, kind, _)| kind.is_rewindable) {
            if let Some(frames) = access.past(world) {
                moments.clone_into(&mut frames.moments);
            }
        }
    }
}

/// Keeps the order of children from those who do not get their links.
fn hide_order_with_hierarchy(listed: &mut [Listed]) {
    let is_private =
        listed.iter().any(|one| one.id == TypeId::of::<ChildOf>() && one.is_owner_only);
    for one in listed {
        if let Source::Rust(Binding { access: access @ Access::ChildOrder { .. }, .. }) =
            &mut one.source
        {
            *access = Access::ChildOrder { is_private };
            one.is_owner_only = is_private;
        }
    }
}

impl Kind {
    fn new(listed: &Listed, world: &mut World, manifest: &mut Manifest) -> Result<Self> {
        let Listed { ref label, is_owner_only, is_rewindable, .. } = *listed;
        let Binding { access, schema, remap } = match &listed.source {
            Source::Rust(binding) => binding.clone(),
            Source::Named(name, bind) => bind(world, name)?,
        };
        let layout = match access {
            Access::Relation(_) | Access::ChildOrder { .. } | Access::Key => Layout::default(),
            _ => Layout::new(&schema, &listed.precisions)?,
        };
        let straight = || -> Blend {
            let layout = layout.clone();
            Arc::new(move |from, to, fraction| Ok(layout.blend(from, to, fraction)))
        };
        let blend = listed.is_interpolated.then(|| listed.blend.clone().unwrap_or_else(straight));
        let mut rules = [false; 4];
        let mut is_transient = false;
        match &access {
            Access::Component(component) => {
                is_transient = component.register(world)?;
                if let Some(blend) = blend.as_ref().filter(|_| is_rewindable) {
                    component.add_past(world, blend.clone());
                }
            }
            Access::Resource(resource) => is_transient = resource.register(world)?,
            Access::Relation(relation) => rules = relation.register(world)?,
            _ => {}
        }
        if is_transient {
            let problem = format!("the {label} is transient");
            return Err(Error::misuse(problem, "only the world's state can be replicated"));
        } else if schema == *Remote::schema() {
            let problem = format!("the {label} cannot be sent");
            return Err(Error::misuse(problem, "each client gives it to its copies by itself"));
        }

        let mut options = format!("{is_owner_only} {rules:?}");
        for (path, precision) in &listed.precisions {
            options += &format!(" {path}={:016x}", precision.to_bits());
        }
        manifest.add(label.clone(), Some(&schema), &options)?;
        Ok(Self {
            name: if access.has_type() { schema.name() } else { access.noun() }.to_owned(),
            access,
            layout,
            remap: schema.may_hold_entities().then_some(remap),
            blend,
            is_owner_only,
            is_symmetric: rules[2],
            is_rewindable,
        })
    }

    /// Writes rounded values back. The entity of a resource's value is ignored.
    pub(crate) fn overwrite(&self, world: &mut World, values: &[(Entity, Bytes)]) -> Result {
        values.iter().try_for_each(|(entity, value)| match &self.access {
            Access::Component(access) => access.overwrite(world, *entity, value),
            Access::Resource(access) => access.write(world, Some(value)),
            _ => Ok(()),
        })
    }
}

impl Input {
    fn new(protocol: &Protocol, manifest: &mut Manifest) -> Result<Option<Self>> {
        let mut found = None;
        for listed in &protocol.listed {
            let input = protocol.inputs.iter().find(|input| input.id == listed.id);
            let (Some(input), Source::Rust(binding)) = (input, &listed.source) else { continue };
            let Binding { access: Access::Component(component), schema, remap } = binding.clone()
            else {
                continue;
            };
            let name = schema.name();
            if found.is_some() {
                let problem = format!("`{name}` is the protocol's second type of input");
                return Err(Error::misuse(problem, "put all that a player says in one struct"));
            }
            manifest.add(format!("input `{name}`"), None, "")?;
            let at_rest = input.access.at_rest()?;
            let access = input.access;
            let input = Self { id: input.id, access, component, remap, at_rest };
            input.check(&input.at_rest)?;
            found = Some(input);
        }
        Ok(found)
    }

    /// Fails if the server would refuse the encoded input.
    pub(crate) fn check(&self, bytes: &[u8]) -> Result {
        if bytes.len() > MAX_INPUT {
            let problem = format!("an input has {} bytes", bytes.len());
            let help = format!("send what exceeds {MAX_INPUT} as a message");
            return Err(Error::misuse(problem, help));
        }
        self.access.check(bytes)
    }
}
