//! What an observer with parameters takes first: the change or the event that it runs for.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::base::entity::Entity;
use crate::query::Filter;
use crate::storage::component::{Component, Descriptor};
use crate::storage::relation::Relation;
use crate::world::World;
use crate::world::observer::{LinkTurn, Notice, Subject, Trigger, link_subject};

/// The first parameter of an [observer](World::observe), which says when that runs.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say when an observer runs",
    note = "an observer first takes `On<E>`, `OnAdd<C>`, `OnSet<C>`, `OnReplace<C>`, `OnRemove<C>`, `OnEnter<F>`, `OnExit<F>`, `OnRelate<R>` or `OnUnrelate<R>`"
)]
pub trait Cause {
    /// The same type, borrowing an event for `'a`.
    type Item<'a>;

    #[doc(hidden)]
    fn subject(world: &mut World) -> Subject;

    #[doc(hidden)]
    fn of(notice: Notice<'_>) -> Self::Item<'_>;
}

/// An event that has reached an entity, as in [`World::on_event`]. It dereferences to the event.
#[derive(Debug)]
pub struct On<'a, E> {
    /// The entity that the event has reached.
    pub entity: Entity,
    event: &'a mut E,
}

impl<E: Send + Sync + 'static> Cause for On<'_, E> {
    type Item<'a> = On<'a, E>;

    fn subject(world: &mut World) -> Subject {
        world.event_subject::<E>()
    }

    #[inline]
    fn of(notice: Notice<'_>) -> On<'_, E> {
        On { entity: notice.entity, event: notice.into_event() }
    }
}

impl<E> Deref for On<'_, E> {
    type Target = E;

    #[inline(always)]
    fn deref(&self) -> &E {
        self.event
    }
}

impl<E> DerefMut for On<'_, E> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut E {
        self.event
    }
}

/// Defines causes. Each field is named with the one of a [`Notice`] that it is taken from.
macro_rules! causes {
    ($(
        $name:ident<$T:ident: $bound:ident> $method:literal { $($field:ident: $from:ident $about:literal),+ }
        |$world:pat_param| $subject:expr;
    )*) => {$(
        #[doc = concat!("Has an [observer](World::observe) run when one of [`World::", $method, "`] would.")]
        pub struct $name<$T> {
            $(#[doc = $about] pub $field: Entity,)+
            subject: PhantomData<fn() -> $T>,
        }

        impl<$T: $bound> Cause for $name<$T> {
            type Item<'a> = Self;

            fn subject($world: &mut World) -> Subject {
                $subject
            }

            #[inline]
            fn of(notice: Notice<'_>) -> Self {
                Self { $($field: notice.$from,)+ subject: PhantomData }
            }
        }

        debug_by_name! { [$T] $name<$T>; }
    )*};
}

causes! {
    OnAdd<C: Component> "on_add" { entity: entity "The entity that has gained the component." }
    |world| world.component_subject(Descriptor::of::<C>(), Trigger::Add);

    OnSet<C: Component> "on_set" { entity: entity "The entity whose value was stored." }
    |world| world.component_subject(Descriptor::of::<C>(), Trigger::Set);

    OnReplace<C: Component> "on_replace" { entity: entity "The entity whose value is to be overwritten." }
    |world| world.component_subject(Descriptor::of::<C>(), Trigger::Replace);

    OnRemove<C: Component> "on_remove" { entity: entity "The entity that is to lose the component." }
    |world| world.component_subject(Descriptor::of::<C>(), Trigger::Remove);

    OnEnter<F: Filter> "on_enter" { entity: entity "The entity that has begun to pass the filter." }
    |world| world.pattern_subject::<F>(Trigger::Enter);

    OnExit<F: Filter> "on_exit" { entity: entity "The entity that stops passing the filter." }
    |world| world.pattern_subject::<F>(Trigger::Exit);

    OnRelate<R: Relation> "on_relate" { source: entity "The link's source.", target: target "The link's target." }
    |_| link_subject::<R>(LinkTurn::Relate);

    OnUnrelate<R: Relation> "on_unrelate" { source: entity "The link's source.", target: target "The link's target." }
    |_| link_subject::<R>(LinkTurn::Unrelate);
}
