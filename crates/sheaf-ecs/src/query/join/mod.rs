//! The terms and filters that follow links to other entities.

#[allow(unsafe_code)]
mod cursor;

use std::marker::PhantomData;

pub use cursor::LinkedItems;
pub(super) use cursor::with_targets_pinned;

/// A term that reads the terms `T` on the entity's target in the exclusive relation `R`.
///
/// It matches if there is a target that has `T` and passes `F`, even a disabled one. In
/// `for_each_chunk` it yields one item, which all rows of the run share.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// #[derive(Relation)]
/// #[relation(exclusive)]
/// struct DockedAt;
/// #[derive(Component)]
/// struct Port { supply: u32 }
/// #[derive(Component)]
/// struct Cargo(u32);
///
/// let mut world = World::new();
/// let port = world.spawn(Port { supply: 5 });
/// let ship = world.spawn(Cargo(0));
/// world.relate(ship, DockedAt, port)?;
/// let mut docked = world.query_mut::<(&mut Cargo, Target<DockedAt, &Port>)>();
/// docked.for_each(|(cargo, port)| cargo.0 += port.supply);
/// assert_eq!(world.get::<Cargo>(ship)?.0, 5);
/// # Ok::<(), sheaf_ecs::Error>(())
/// ```
pub struct Target<R, T, F = ()>(PhantomData<(R, T, F)>);

/// As [`Target`], on the nearest entity up the chain of targets that has `T` and passes `F`.
///
/// The entity itself counts only if a cycle leads back to it.
pub struct Ancestor<R, T, F = ()>(PhantomData<(R, T, F)>);

/// A term that yields an iterator over the terms `T` of the entity's targets in `R`, in their order.
///
/// It passes over targets that lack `T` or fail `F`, and matches every entity.
pub struct Targets<R, T, F = ()>(PhantomData<(R, T, F)>);

/// As [`Targets`], for the entities that are linked to this one, such as its children.
pub struct Sources<R, T, F = ()>(PhantomData<(R, T, F)>);

/// Passes entities that have a target in `R` which passes `F`.
pub struct AnyTarget<R, F = ()>(PhantomData<(R, F)>);

/// Passes entities that have a source in `R`, such as a child, which passes `F`.
pub struct AnySource<R, F = ()>(PhantomData<(R, F)>);

/// Passes entities from which one or more links of `R` lead to an entity that passes `F`.
pub struct AnyAncestor<R, F = ()>(PhantomData<(R, F)>);

debug_by_name! {
    [R, T, F] Target<R, T, F>;
    [R, T, F] Ancestor<R, T, F>;
    [R, T, F] Targets<R, T, F>;
    [R, T, F] Sources<R, T, F>;
    [R, F] AnyTarget<R, F>;
    [R, F] AnySource<R, F>;
    [R, F] AnyAncestor<R, F>;
}
