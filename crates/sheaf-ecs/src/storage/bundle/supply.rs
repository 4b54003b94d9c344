//! What a spawn attaches besides the caller's bundle.

use super::Signature;
use crate::base::entity::Realm;
use crate::base::serial::next_serial;
use crate::storage::component::{ComponentIndex, ComponentType, Descriptor, Factory, Registry};

#[derive(Clone, Copy)]
pub(crate) struct Additions<'a> {
    /// The tag of the state that the entity joins, or `UNKNOWN` for none.
    pub(crate) state: ComponentIndex,
    pub(crate) supply: Option<&'a Supply>,
}

impl Additions<'_> {
    pub(crate) const NONE: Self = Self { state: ComponentIndex::UNKNOWN, supply: None };
}

/// Factories for the components that a spawn makes, unless the caller gives them.
pub(crate) struct Supply {
    /// A number that no other supply has, under which its edges are cached.
    serial: u64,
    factories: Vec<Factory>,
    /// The hidden tags of a prefab's archetypes.
    tags: Vec<&'static Descriptor>,
    /// The realm that its components ask for.
    pub(crate) realm: Realm,
}

impl Supply {
    /// No two factories are for one component.
    pub(crate) fn new(factories: Vec<Factory>, tags: Vec<&'static Descriptor>) -> Self {
        let realm = ComponentType::realm_of(factories.iter().map(Factory::kind));
        Self { serial: next_serial(), factories, tags, realm }
    }

    #[inline(always)]
    pub(super) fn serial(&self) -> u64 {
        self.serial
    }

    pub(crate) fn factories(&self) -> &[Factory] {
        &self.factories
    }

    /// Adds the tags, and the factories for the components that `signature` is not given.
    pub(crate) fn add_to(&self, signature: &mut Signature, components: &mut Registry) {
        signature.tags.extend(self.tags.iter().map(|tag| components.register(tag)));
        for factory in &self.factories {
            let component = components.register_type(factory.kind());
            if !signature.given.contains(&component) {
                signature.supplied.push((component, factory.clone()));
            }
        }
    }
}
