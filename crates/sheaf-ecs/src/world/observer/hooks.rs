//! Hooks: the observers that a component declares for itself, and so has in every world.

use super::Callee;
use super::notify::Turn;
use crate::base::entity::Entity;
use crate::storage::component::{ComponentIndex, ComponentInfo, ComponentType, Registry};
use crate::world::staging::Commands;
use crate::world::{Guard, World};

type HookFn = fn(Entity, &World, &mut Commands);

/// The hooks of one component, as its derive found them.
#[allow(missing_debug_implementations, missing_docs, reason = "no part of the API")]
pub struct Hooks {
    pub on_add: Option<HookFn>,
    pub on_set: Option<HookFn>,
    pub on_replace: Option<HookFn>,
    pub on_remove: Option<HookFn>,
}

impl Hooks {
    pub(super) fn of(component: &ComponentInfo) -> Option<&'static Self> {
        let ComponentType::Rust(descriptor) = component.kind else { return None };
        descriptor.hooks?.downcast_ref()
    }
}

/// One hook of one of a world's components.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hook {
    /// A hash of the component's stable name. Hooks sort by it, since peers may have registered
    /// their components in different orders.
    rank: u64,
    component: ComponentIndex,
    turn: Turn,
}

impl Hook {
    /// The hook that the component has for this turn, if any.
    pub(super) fn of(component: &ComponentInfo, turn: Turn) -> Option<Self> {
        let hook = Self { rank: component.rank.0, component: component.index(), turn };
        hook.find(component).map(|_| hook)
    }

    /// The hook's option in the derive, and its function.
    fn find(self, component: &ComponentInfo) -> Option<(&'static str, HookFn)> {
        let hooks = Hooks::of(component)?;
        match self.turn {
            Turn::Add => Some(("on_add", hooks.on_add?)),
            Turn::Set => Some(("on_set", hooks.on_set?)),
            Turn::Replace => Some(("on_replace", hooks.on_replace?)),
            Turn::Remove => Some(("on_remove", hooks.on_remove?)),
            Turn::ExitBefore | Turn::ExitAfter | Turn::Enter => None,
        }
    }

    pub(super) fn describe(self, components: &Registry) -> String {
        let component = components.info(self.component);
        let option = self.find(component).map_or("", |(option, _)| option);
        format!("the `{option}` hook of `{}`", component.name())
    }
}

impl Guard<'_> {
    pub(super) fn call_hook(&mut self, hook: Hook, entity: Entity) {
        self.before_call(Callee::Hook(hook));
        let component = self.storage.components.info(hook.component);
        let Some((_, function)) = hook.find(component) else { return };
        let presenter = (component.transient || entity.is_transient()).then_some(component.path);
        let (world, (), mut commands) = self.world.with_reactions(|_| ((), presenter));
        let _observing = world.begin_observing(presenter);
        function(entity, world, &mut commands);
    }
}
