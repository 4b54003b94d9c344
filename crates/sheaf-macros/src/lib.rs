//! The derives and attributes of `sheaf-ecs`, which re-exports them.
//!
//! They find the library under whatever name the manifest gives it. A crate that gets it through
//! another imports its prelude, or says where it is with `#[sheaf(crate = engine::ecs)]`.

mod bundle;
mod component;
mod compose;
mod data;
mod hygiene;
mod library;
mod options;
mod relation;
mod resource;
mod shared;
mod split;
mod system_data;
mod system_param;
mod term;
mod view;

use proc_macro::TokenStream;
use syn::DeriveInput;

/// Makes a struct or an enum a component.
///
/// | `#[component(..)]` | Effect |
/// |---|---|
/// | `soa` | Stores a column per field, for arithmetic. The type must be a `Copy` struct. |
/// | `sparse` | Stores it outside the tables, for a component that comes and goes all the time. |
/// | `tracked` | Keeps ticks per row, for `Added` and `Changed`. |
/// | `requires(A, B = expr)` | Adds `A::default()` and `expr` wherever the entity lacks them. |
/// | `on_add = f`, `on_set`, `on_replace`, `on_remove` | A hook: `f` is an observer of that kind in every world, and runs before the others. |
/// | `transient` | Keeps it outside the world's state. It is stored sparse. |
/// | `mixable` | Lets other crates name it in [`#[mixin]`](macro@mixin). Its own crate always can. |
/// | `single_version` | Transactions write it in place, with no copy, so they cannot undo a write. |
/// | `no_checksum` | Snapshots hold it, but checksums and comparisons leave it out, so it need not be `Data`. |
/// | `name = ".."` | Sets the stable name, which is otherwise the identifier. |
/// | `clone`, `default`, `data` | Says that a generic type has the trait. Other types need not say so. |
///
/// `#[component(whole)]` on a field of an `soa` component keeps it in one column, even if its type
/// could split further.
#[proc_macro_derive(Component, attributes(component, sheaf))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    derive(input, component::expand)
}

/// Makes a struct of components, bundles and `Option`s of them a bundle.
///
/// It adds `new`, which takes the fields that are not `Option`s or `PhantomData`, and `with_<field>`
/// for each `Option`. `#[bundle(no_new)]` leaves `new` out. A field may be marked
/// `#[bundle(optional)]`, which checks that it is an `Option`. Bundles nest up to five levels deep.
///
/// `#[bundle(prefab = "name")]` makes the default value a prefab once the bundle is registered.
#[proc_macro_derive(Bundle, attributes(bundle, sheaf))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    derive(input, bundle::expand)
}

/// Makes a struct of query terms one, which is as fast as a tuple of them.
///
/// A loop yields the struct itself if each field yields its own type there, as `Entity`, `&T`, `&mut T`
/// and `Option`s of them do. Otherwise it yields a view with the same field names. A struct with type
/// or const parameters is always yielded as a view, which `From` turns into the struct.
#[proc_macro_derive(Term, attributes(sheaf))]
pub fn derive_term(input: TokenStream) -> TokenStream {
    derive(input, term::expand)
}

/// Makes a type a relation. Its fields, if it has any, are each link's payload.
///
/// | `#[relation(..)]` | Effect |
/// |---|---|
/// | `exclusive` | A source has at most one target; a new link replaces the old. |
/// | `one_to_one` | As `exclusive`, and a target has at most one source; a new link replaces the old at both ends. |
/// | `symmetric` | A link holds both ways, with one payload. |
/// | `acyclic` | A link that would let an entity reach itself is an error. |
/// | `cascade` | Despawning a target despawns its sources. Otherwise they are only unlinked. |
/// | `name`, `single_version`, `no_checksum`, `clone`, `default`, `data` | As for a component. |
#[proc_macro_derive(Relation, attributes(relation, sheaf))]
pub fn derive_relation(input: TokenStream) -> TokenStream {
    derive(input, relation::expand)
}

/// Makes a type a resource.
///
/// `#[resource(..)]` takes `name`, `transient`, `single_version`, `no_checksum`, `clone`, `default` and `data`, as a
/// component does.
#[proc_macro_derive(Resource, attributes(resource, sheaf))]
pub fn derive_resource(input: TokenStream) -> TokenStream {
    derive(input, resource::expand)
}

/// Gives a struct or an enum a schema, so that it can be saved, placed in a scene and inspected.
///
/// | `#[data(..)]` | On | Effect |
/// |---|---|---|
/// | `name = ".."` | type | Sets the stable name, also as a component, resource or relation. |
/// | `category = ".."` | type | Sets the heading under which tools list it. |
/// | `alias = ".."` | type, variant, field | Adds a name that it had before. |
/// | `version = 2`, `migrate = f` | type | Calls `f(version, &mut Value)` for each version that old data lacks. |
/// | `default`, `default = expr` | type, field | Gives the value for when one is left out. |
/// | `range = a..=b` | field | Limits the numbers that it can be set to by value. |
/// | `skip` | field | Leaves it out; it is loaded as its default. |
/// | `serde` | field | Stores it through serde (feature `serde`). |
/// | `no_shared_writes` | `serde` field | Promises that it never changes through `&`, which saves reading it again. |
/// | `bound(T: Data)` | type | Replaces the inferred bounds. |
#[proc_macro_derive(Data, attributes(data, sheaf))]
pub fn derive_data(input: TokenStream) -> TokenStream {
    derive(input, data::expand)
}

/// Makes a `Copy` struct split into a column per field when it is a field of an `soa` component.
///
/// `#[split(whole)]` on a field keeps it in one column, even if its type could split further.
#[proc_macro_derive(Split, attributes(split, sheaf))]
pub fn derive_split(input: TokenStream) -> TokenStream {
    derive(input, |input| hygiene::enclose(input, split::implement(input, "split")?))
}

/// Makes a struct of system parameters one. It has at most one lifetime, which its fields share.
///
/// It may be generic over other parameters: `struct Timed<'w, P: SystemParam>(Res<'w, Time>, P)`.
#[proc_macro_derive(SystemParam, attributes(sheaf))]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    derive(input, system_param::expand)
}

/// Tells every world which traits an event's type has. Events can be sent and read without it.
///
/// `#[event(..)]` takes `name` and `transient`, as a component does. With `lifetime = n`, an event
/// that is still unread `n` steps after its own is dropped. With `bubbles = R`, an event that is
/// triggered on an entity goes on to its ancestors along the relation `R`.
#[proc_macro_derive(Event, attributes(event, sheaf))]
pub fn derive_event(input: TokenStream) -> TokenStream {
    derive(input, |input| system_data::expand(input, "event"))
}

/// Tells every world which traits the type in a `Local` has. A `Local` works without it.
///
/// `#[local(..)]` takes `name` and `transient`, as a component does.
#[proc_macro_derive(Local, attributes(local, sheaf))]
pub fn derive_local(input: TokenStream) -> TokenStream {
    derive(input, |input| system_data::expand(input, "local"))
}

/// Gives a component the fields of other components, in order and before its own.
///
/// `#[mixin(A, B)]` goes above every `#[derive]`. The fields keep their docs, attributes and
/// visibility. A source is a component with named fields, marked `#[component(mixable)]` if it is
/// in another crate; it may have mixins itself, up to five levels.
///
/// The struct gets `new`, which takes every field, unless the list includes `no_new`. It converts
/// with `From` to each source whose fields are `Clone`, by reference or by value.
#[proc_macro_attribute]
pub fn mixin(arguments: TokenStream, item: TokenStream) -> TokenStream {
    compose::start(compose::Role::Mixin, arguments.into(), item.into()).into()
}

/// Declares a named set of components, one for each field. It goes above every `#[derive]`.
///
/// The struct becomes an `Archetype` and a `Bundle`. It gets `new`, which takes every field, and a
/// `Comp` constant for each field, named in upper case.
///
/// | `#[archetype(..)]` | Effect |
/// |---|---|
/// | `extends(Parent)` | Puts the parent's fields first, and makes its members the parent's too. |
/// | `name = ".."` | Sets the stable name, which is otherwise the identifier. |
/// | `no_new` | Leaves `new` out. |
#[proc_macro_attribute]
pub fn archetype(arguments: TokenStream, item: TokenStream) -> TokenStream {
    compose::start(compose::Role::Archetype, arguments.into(), item.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn resume(request: TokenStream) -> TokenStream {
    compose::resume(request.into()).into()
}

// Listing `data` and `serde` lets a struct take fields that have them without those derives.
#[doc(hidden)]
#[proc_macro_derive(Mixed, attributes(sheaf_mixed, sheaf_origin, data, serde, sheaf))]
pub fn derive_mixed(input: TokenStream) -> TokenStream {
    derive(input, compose::mixin::derive)
}

#[doc(hidden)]
#[proc_macro_derive(Declared, attributes(sheaf_declared, sheaf_origin, data, serde, sheaf))]
pub fn derive_declared(input: TokenStream) -> TokenStream {
    derive(input, compose::archetype::derive)
}

fn derive(
    input: TokenStream,
    expand: fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let mut input = match hygiene::parse_item(input.into()) {
        Ok(input) => input,
        Err(error) => return error.into_compile_error().into(),
    };
    let written = input.ident.span();
    let expansion = hygiene::prepare(&mut input).and_then(|()| expand(&input));
    expansion.unwrap_or_else(|error| hygiene::report(error, written)).into()
}
