//! The table of verbs: which of the world's verbs commands and transactions have, and in what form.
//!
//! A row's first word says how the verb is staged:
//!
//! | Word | `Commands` | `ParCommands` |
//! |---|---|---|
//! | `closure` | Gets a method that calls the world's verb at the barrier. | Gets a method that calls it. |
//! | `queued` | Has a method of its own, which returns nothing. | Gets a method that calls it. |
//! | `checked` | Has a method of its own, which returns what the world's does. | Gets a method that calls it. |
//! | `own` | Has a method of its own, because the verb hands out an id. | Has one too. |
//!
//! The second is `logged` if a transaction only calls the world's verb, which logs its changes. It is
//! `own` if a transaction has a method of its own, and `none` if the verb cannot be undone.
//!
//! A `closure` also says what it `writes` of the state, which a presentation is refused.

use super::transaction::Transaction;
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::storage::bundle::{Bundle, DynamicBundle, presence};
use crate::storage::component::{ComponentId, Tag};
use crate::storage::relation::Relation;
use crate::storage::resource::Resource;
use crate::world::staging::{CommandOutcome, Commands, ParCommands, Written};
use crate::world::{Spawned, World};

/// An argument's type, how a closure comes to own it, and how the closure then passes it on.
macro_rules! argument {
    (type entity) => { impl Into<Entity> };
    (type value) => { impl Into<Value> };
    (type text) => { &str };
    (type key) => { impl AsRef<str> };
    (type { $ty:ty }) => { $ty };
    (own entity $name:ident) => { Into::<Entity>::into($name) };
    (own value $name:ident) => { Into::<Value>::into($name) };
    (own text $name:ident) => { $name.to_owned() };
    (own key $name:ident) => { $name.as_ref().to_owned() };
    (own $other:tt $name:ident) => { $name };
    (pass text $name:ident) => { &$name };
    (pass $other:tt $name:ident) => { $name };
}

macro_rules! verbs {
    ($($staging:ident $undoing:ident $name:ident $generics:tt $arguments:tt $(-> $output:ty)?
        $(, writes $writes:expr)? $(, staged $staged:literal)? $(, undone $undone:literal)?;)*) => {
        impl Commands<'_> {
            $(verbs!(@commands $staging $name $generics $arguments [$($writes)?] $($staged)?);)*
        }

        impl ParCommands<'_> {
            $(verbs!(@parallel $staging $name $generics $arguments $(-> $output)?);)*
        }

        impl Transaction<'_> {
            $(verbs!(@transaction $undoing $name $generics $arguments [$($undone)?] $(-> $output)?);)*
        }
    };
    (@commands closure $name:ident [$($T:ident: $($bound:tt)*)?] ($($argument:ident: $kind:tt),*) [$writes:expr] $($note:literal)?) => {
        #[doc = concat!("Stages [`World::", stringify!($name), "`]. The barrier's report lists any failure.")]
        $(#[doc = $note])?
        #[inline]
        pub fn $name$(<$T: $($bound)*>)?(&mut self, $($argument: argument!(type $kind)),*) {
            $(let $argument = argument!(own $kind $argument);)*
            if self.may_write($writes) {
                self.queue_undoable(move |world| world.$name$(::<$T>)?($(argument!(pass $kind $argument)),*));
            }
        }
    };
    (@parallel own $($rest:tt)*) => {};
    (@parallel checked $name:ident [$($T:ident: $($bound:tt)*)?] ($($argument:ident: $kind:tt),*) $(-> $output:ty)?) => {
        #[doc = concat!("See [`Commands::", stringify!($name), "`].")]
        #[inline]
        pub fn $name$(<$T: $($bound)*>)?(&mut self, $($argument: argument!(type $kind)),*) $(-> $output)? {
            self.commands().$name$(::<$T>)?($($argument),*)
        }
    };
    (@parallel $staging:ident $name:ident $generics:tt $arguments:tt $(-> $output:ty)?) => {
        verbs!(@parallel checked $name $generics $arguments);
    };
    (@transaction logged $name:ident [$($T:ident: $($bound:tt)*)?] ($($argument:ident: $kind:tt),*) [$($note:literal)?] $(-> $output:ty)?) => {
        #[doc = concat!("See [`World::", stringify!($name), "`].")]
        $(#[doc = $note])?
        #[inline]
        pub fn $name$(<$T: $($bound)*>)?(&mut self, $($argument: argument!(type $kind)),*) $(-> $output)? {
            self.enter(|world| world.$name$(::<$T>)?($($argument),*))
        }
    };
    (@$host:ident $($rest:tt)*) => {};
}

verbs! {
    own logged spawn[B: Bundle](bundle: {B}) -> Entity;
    closure logged spawn_at[B: Bundle](entity: entity, bundle: {B}) -> Result<()>,
        writes |_| Written::entity(entity),
        staged "The id is claimed at the barrier, and the entity belongs to the state that is on top then.";
    own logged spawn_batch[B: Bundle](bundles: {impl IntoIterator<Item = B>}) -> Spawned;
    own logged spawn_dynamic[](bundle: {&mut DynamicBundle}) -> Entity;
    own logged spawn_named[B: Bundle](name: text, arguments: {B}) -> Result<Entity>;
    own logged spawn_child[B: Bundle](parent: entity, bundle: {B}) -> Result<Entity>;
    own logged spawn_prefab[B: Bundle](name: text, overrides: {B}) -> Result<Entity>;
    own logged spawn_prefab_batch[B: Bundle](name: text, overrides: {impl IntoIterator<Item = B>}) -> Result<Spawned>;
    own logged spawn_values[](values: {impl IntoIterator<Item = (ComponentId, Value)>}) -> Result<Entity>;
    own logged clone_entity[](entity: entity) -> Result<Entity>;
    queued logged despawn[](entity: entity) -> Result<()>;
    closure logged clear[](),
        writes |_| Written(Some("every entity, with `clear`".into())), staged "The entities of later commands are spawned after it.";

    queued logged insert[B: Bundle](entity: entity, bundle: {B}) -> Result<()>,
        undone "An overwritten value is kept, not cloned, so it need not be `Clone`.";
    queued logged insert_dynamic[](entity: entity, bundle: {&mut DynamicBundle}) -> Result<()>;
    closure logged try_add[B: Bundle](entity: entity, bundle: {B}) -> Result<()>,
        writes |_| Written::components(entity, || B::SHAPE.kinds(presence(&bundle)));
    queued logged remove[B: Bundle](entity: entity) -> Result<()>;
    checked logged add_ids[](entity: entity, components: {&[ComponentId]}) -> Result<()>;
    checked logged remove_ids[](entity: entity, components: {&[ComponentId]}) -> Result<()>;
    checked logged insert_value[](entity: entity, component: {ComponentId}, value: value) -> Result<()>;
    checked logged insert_values[](entity: entity, values: {impl IntoIterator<Item = (ComponentId, Value)>}) -> Result<()>;
    checked logged set_value[](entity: entity, component: {ComponentId}, path: text, value: value) -> Result<()>,
        undone "It copies a versioned component first, and fails if that is not `Clone`.";

    closure logged relate[R: Relation](source: entity, relation: {R}, target: entity) -> Result<()>,
        writes |_| Written::entity(source);
    closure own unrelate[R: Relation](source: entity, target: entity),
        writes |_| Written::entity(source);
    closure logged unrelate_all[R: Relation](source: entity) -> Result<()>,
        writes |_| Written::entity(source);
    closure logged relate_named[](source: entity, relation: text, target: entity, payload: value) -> Result<()>,
        writes |_| Written::entity(source);
    closure logged unrelate_named[](source: entity, relation: text, target: entity) -> Result<bool>,
        writes |_| Written::entity(source);
    closure logged set_relation_value[](source: entity, relation: text, target: entity, path: text, value: value) -> Result<()>,
        writes |_| Written::entity(source),
        undone "It copies the payload as [`relation_mut`](Self::relation_mut) does.";
    closure logged move_child[](child: entity, position: {usize}) -> Result<()>,
        writes |_| Written::entity(child);
    closure logged move_child_before[](child: entity, sibling: entity) -> Result<()>,
        writes |_| Written::entity(child);
    closure own sort_children_by_key[K: Ord](parent: entity, key: {impl FnMut(Entity, &World) -> K + Send + 'static}),
        writes |_| Written::entity(parent);
    closure logged set_key[](entity: entity, key: key) -> Result<()>,
        writes |_| Written::entity(entity);
    closure logged remove_key[](entity: entity) -> Result<Option<String>>,
        writes |_| Written::entity(entity);

    queued own insert_resource[R: Resource](resource: {R});
    closure logged init_resource[R: Resource + Default](),
        writes |_| Written::resource::<R>();
    queued own remove_resource[R: Resource]();
    closure logged set_resource_value[](name: text, path: text, value: value) -> Result<()>,
        writes |world| Written::resource_named(world, &name),
        undone "It copies the resource as [`resource_mut`](Self::resource_mut) does.";
    closure logged insert_resource_value[](name: text, value: value) -> Result<()>,
        writes |world| Written::resource_named(world, &name);
    closure logged remove_resource_named[](name: text) -> Result<bool>,
        writes |world| Written::resource_named(world, &name);
    closure logged send_event[E: Send + Sync + 'static](event: {E}),
        writes World::written_by_event::<E>,
        staged "Readers get the event after the barrier.", undone "A rollback takes the event back.";
    queued logged trigger[E: Send + Sync + 'static](entity: entity, event: {E}) -> bool,
        undone "The observers run at the commit, and a rollback drops the event.";

    queued none push_state[S: Tag]();
    queued none pop_state[]();
    queued none switch_state[S: Tag]();
    queued none end_state[S: Tag]();
    queued none queue[R: CommandOutcome](command: {impl FnOnce(&mut World) -> R + Send + 'static});
    queued none at_frame_end[R: CommandOutcome](closure: {impl FnOnce(&mut World) -> R + Send + 'static});
}
