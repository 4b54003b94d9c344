//! The structure of a bundle or a query as a constant tree, so that cold code need not be generic.

use crate::base::error::{Error, Result};
use crate::storage::component::{
    Component, ComponentType, Descriptor, Disabled, Layout, Tag, stable_hash,
};

/// A bundle, a query term or a filter, with the types erased.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Shape {
    node: ShapeNode,
    pub(crate) facts: Facts,
}

#[derive(Clone, Copy)]
enum ShapeNode {
    Component(&'static Descriptor),
    /// A hidden tag that spawning gives and matching needs.
    Member(&'static Descriptor),
    /// A hidden tag that spawning gives and matching ignores.
    Mark(&'static Descriptor),
    /// Reads the component's ticks.
    Ticks(&'static Descriptor),
    All(&'static [&'static Shape]),
    Any(&'static [&'static Shape]),
    Optional(&'static Shape),
    Write(&'static Shape),
    /// Needs the components without touching them.
    With(&'static Shape),
    Not(&'static Shape),
    /// Any filter's opposite. The flag says whether components alone decide the filter.
    Opposite(&'static Shape, bool),
    /// Describes the entities that links lead to, and rules out no row of its own.
    Linked(&'static Shape),
}

/// What holds for a shape as a whole.
#[derive(Clone, Copy)]
pub(crate) struct Facts {
    /// How many derived bundles lie inside one another.
    depth: u32,
    options: u32,
    /// At least as many as the table lanes that a view touches, and as those that it writes.
    lanes: u32,
    pub(crate) written_lanes: u32,
    /// Some data cannot be lent as a slice.
    pub(crate) unsliceable: bool,
    /// Only members of some sparse set can match.
    pub(crate) needs_sparse: bool,
    pub(crate) reads_ticks: bool,
    /// Some item can say whether its row has changed.
    pub(crate) lends_ticks: bool,
    pub(crate) mentions_disabled: bool,
    pub(crate) mentions_paused: bool,
    /// False if a spawn of it is sure to be simulated.
    pub(crate) may_be_transient: bool,
    /// False if it is sure to attach no component that has hooks.
    pub(crate) may_have_hooks: bool,
    /// The shape is that of the entities at the far end of a link.
    pub(crate) is_reached: bool,
}

impl Facts {
    const NONE: Self = Self {
        depth: 0,
        options: 0,
        lanes: 0,
        written_lanes: 0,
        unsliceable: false,
        needs_sparse: false,
        reads_ticks: false,
        lends_ticks: false,
        mentions_disabled: false,
        mentions_paused: false,
        may_be_transient: false,
        may_have_hooks: false,
        is_reached: false,
    };

    const fn of_all(mut shapes: &[&Shape]) -> Self {
        let mut all = Self::NONE;
        while let [Shape { facts, .. }, rest @ ..] = shapes {
            all.depth = if facts.depth > all.depth { facts.depth } else { all.depth };
            all.options += facts.options;
            all.lanes += facts.lanes;
            all.written_lanes += facts.written_lanes;
            all.unsliceable |= facts.unsliceable;
            all.needs_sparse |= facts.needs_sparse;
            all.reads_ticks |= facts.reads_ticks;
            all.lends_ticks |= facts.lends_ticks;
            all.mentions_disabled |= facts.mentions_disabled;
            all.mentions_paused |= facts.mentions_paused;
            all.may_be_transient |= facts.may_be_transient;
            all.may_have_hooks |= facts.may_have_hooks;
            shapes = rest;
        }
        all
    }
}

/// How a query uses a component's column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// Only a change filter looks at the column, and it reads only the ticks.
    Ticks,
}

/// What a bundle attaches.
#[derive(Clone, Copy)]
pub(crate) enum Leaf {
    Value(&'static Descriptor),
    /// A hidden bare tag, which only a spawn attaches.
    Tag(&'static Descriptor),
}

#[allow(missing_docs, reason = "each constructor makes the node of its name")]
impl Shape {
    pub const EMPTY: &'static Self = &Self::all(&[]);

    pub const fn component<C: Component>() -> Self {
        let descriptor = Descriptor::of::<C>();
        let has_lanes = !descriptor.is_sparse() && !descriptor.is_bare_tag();
        let facts = Facts {
            lanes: if has_lanes { C::Layout::LANES as u32 + descriptor.tracked as u32 } else { 0 },
            unsliceable: descriptor.is_sparse(),
            needs_sparse: descriptor.is_sparse(),
            mentions_disabled: descriptor.fingerprint == Descriptor::of::<Disabled>().fingerprint,
            mentions_paused: matches!(C::ABILITIES.name, Some(name) if stable_hash(name) == stable_hash("sheaf::Paused")),
            may_be_transient: descriptor.may_make_transient,
            may_have_hooks: C::HAS_REQUIREMENTS || C::HOOKS.is_some(),
            ..Facts::NONE
        };
        Self { node: ShapeNode::Component(descriptor), facts }
    }

    pub const fn member<T: Tag>() -> Self {
        Self { node: ShapeNode::Member(hidden_tag::<T>()), facts: Facts::NONE }
    }

    pub const fn mark<T: Tag>() -> Self {
        Self { node: ShapeNode::Mark(hidden_tag::<T>()), facts: Facts::NONE }
    }

    pub(crate) const fn ticks<C: Component>() -> Self {
        let facts = Facts { unsliceable: false, reads_ticks: true, ..Self::component::<C>().facts };
        Self { node: ShapeNode::Ticks(Descriptor::of::<C>()), facts }
    }

    pub const fn all(shapes: &'static [&'static Self]) -> Self {
        Self { node: ShapeNode::All(shapes), facts: Facts::of_all(shapes) }
    }

    /// A derived bundle with these fields.
    pub const fn nested(fields: &'static Self) -> Self {
        Self { node: fields.node, facts: Facts { depth: fields.facts.depth + 1, ..fields.facts } }
    }

    pub(crate) const fn any(shapes: &'static [&'static Self]) -> Self {
        let facts = Facts { needs_sparse: false, ..Facts::of_all(shapes) };
        Self { node: ShapeNode::Any(shapes), facts }
    }

    pub(crate) const fn optional(inner: &'static Self) -> Self {
        let facts = Facts { options: inner.facts.options + 1, needs_sparse: false, ..inner.facts };
        Self { node: ShapeNode::Optional(inner), facts }
    }

    pub(crate) const fn write(inner: &'static Self) -> Self {
        let facts = Facts { written_lanes: inner.facts.lanes, ..inner.facts };
        Self { node: ShapeNode::Write(inner), facts }
    }

    pub(crate) const fn with(inner: &'static Self) -> Self {
        Self { node: ShapeNode::With(inner), facts: Facts { unsliceable: false, ..inner.facts } }
    }

    pub(crate) const fn not(inner: &'static Self) -> Self {
        let facts = Facts { unsliceable: false, needs_sparse: false, ..inner.facts };
        Self { node: ShapeNode::Not(inner), facts }
    }

    pub(crate) const fn opposite(filter: &'static Self, by_components: bool) -> Self {
        if let ShapeNode::With(bundle) = filter.node {
            return Self::not(bundle);
        }
        Self { node: ShapeNode::Opposite(filter, by_components), facts: Self::not(filter).facts }
    }

    pub(crate) const fn linked(reached: &'static Self) -> Self {
        let facts = Facts { reads_ticks: reached.facts.reads_ticks, ..Facts::NONE };
        Self { node: ShapeNode::Linked(reached), facts }
    }

    pub(crate) const fn reached(&self) -> Self {
        Self { node: self.node, facts: Facts { is_reached: true, ..self.facts } }
    }

    pub(crate) const fn lending_ticks(self) -> Self {
        Self { node: self.node, facts: Facts { lends_ticks: true, ..self.facts } }
    }

    pub(crate) const fn unsliceable(self, unsliceable: bool) -> Self {
        Self { node: self.node, facts: Facts { unsliceable, ..self.facts } }
    }

    /// How many derived bundles lie inside one another here.
    pub const fn depth(&self) -> u32 {
        self.facts.depth
    }

    /// Whether it only adds hidden tags, and so asks nothing of a bundle's values or its cursor.
    pub const fn only_marks(&self) -> bool {
        let ShapeNode::All(mut shapes) = self.node else {
            return matches!(self.node, ShapeNode::Mark(_));
        };
        while let [first, rest @ ..] = shapes
            && first.only_marks()
        {
            shapes = rest;
        }
        shapes.is_empty()
    }

    /// How many bits [`Bundle::presence`](super::Bundle::presence) uses.
    pub const fn options(&self) -> u32 {
        self.facts.options
    }
}

const fn hidden_tag<T: Tag>() -> &'static Descriptor {
    let descriptor = Descriptor::of::<T>();
    assert!(descriptor.is_bare_tag() && !descriptor.is_sparse(), "a hidden tag takes no options");
    descriptor
}

impl Shape {
    /// Visits what a bundle attaches, in order, given which of its options are `Some`.
    pub(crate) fn each_leaf(&self, mut presence: u64, visit: &mut dyn FnMut(Leaf)) {
        match self.node {
            ShapeNode::Component(descriptor) => visit(Leaf::Value(descriptor)),
            ShapeNode::Member(tag) | ShapeNode::Mark(tag) => visit(Leaf::Tag(tag)),
            ShapeNode::All(shapes) => {
                for shape in shapes {
                    shape.each_leaf(presence, visit);
                    presence = presence.rotate_right(shape.facts.options);
                }
            }
            ShapeNode::Optional(inner) if presence & 1 == 1 => {
                inner.each_leaf(presence.rotate_right(1), visit);
            }
            _ => {}
        }
    }

    /// The components that a bundle attaches, given which of its options are `Some`.
    pub(crate) fn kinds(&self, presence: u64) -> Vec<ComponentType> {
        let mut kinds = Vec::new();
        self.each_leaf(presence, &mut |leaf| {
            if let Leaf::Value(descriptor) = leaf {
                kinds.push(ComponentType::Rust(descriptor));
            }
        });
        kinds
    }

    /// The component, if the shape is exactly one.
    #[inline(always)]
    pub(crate) const fn lone(&self) -> Option<&'static Descriptor> {
        match self.node {
            ShapeNode::Component(descriptor) => Some(descriptor),
            _ => None,
        }
    }

    /// As [`lone`](Self::lone), if that component is sparse.
    pub(crate) const fn lone_sparse(&self) -> Option<&'static Descriptor> {
        match self.lone() {
            Some(descriptor) if descriptor.is_sparse() => Some(descriptor),
            _ => None,
        }
    }

    /// The components of a bundle, in order; none if it has an `Option`.
    pub(crate) fn plain_parts(&self) -> Vec<&'static Descriptor> {
        let mut parts = Vec::new();
        self.each_leaf(0, &mut |leaf| match leaf {
            Leaf::Value(part) if self.options() == 0 && part.membership.is_none() => {
                parts.push(part)
            }
            _ => {}
        });
        parts
    }

    /// Visits each component that every match has.
    pub(crate) fn each_needed(&self, visit: &mut dyn FnMut(&'static Descriptor)) {
        match self.node {
            ShapeNode::Component(one) | ShapeNode::Member(one) | ShapeNode::Ticks(one) => {
                visit(one)
            }
            ShapeNode::All(shapes) => shapes.iter().for_each(|shape| shape.each_needed(visit)),
            ShapeNode::Write(inner) | ShapeNode::With(inner) => inner.each_needed(visit),
            ShapeNode::Mark(_) | ShapeNode::Any(_) | ShapeNode::Optional(_) => {}
            ShapeNode::Not(_) | ShapeNode::Opposite(..) | ShapeNode::Linked(_) => {}
        }
    }

    /// Visits each component whose presence can decide a match.
    pub(crate) fn each_mentioned(&self, visit: &mut dyn FnMut(&'static Descriptor)) {
        match self.node {
            ShapeNode::Component(one) | ShapeNode::Member(one) | ShapeNode::Ticks(one) => {
                visit(one)
            }
            ShapeNode::All(shapes) | ShapeNode::Any(shapes) => {
                shapes.iter().for_each(|shape| shape.each_mentioned(visit));
            }
            ShapeNode::Write(inner) | ShapeNode::With(inner) => inner.each_mentioned(visit),
            ShapeNode::Not(inner) | ShapeNode::Opposite(inner, _) => inner.each_mentioned(visit),
            ShapeNode::Mark(_) | ShapeNode::Optional(_) | ShapeNode::Linked(_) => {}
        }
    }

    /// Whether an entity with the components that `has` passes matches, ticks and links aside.
    pub(crate) fn matches(&self, has: &dyn Fn(&Descriptor) -> bool) -> bool {
        match self.node {
            ShapeNode::Component(one) | ShapeNode::Member(one) | ShapeNode::Ticks(one) => has(one),
            ShapeNode::All(shapes) => shapes.iter().all(|shape| shape.matches(has)),
            ShapeNode::Any(shapes) => shapes.iter().any(|shape| shape.matches(has)),
            ShapeNode::Write(inner) | ShapeNode::With(inner) => inner.matches(has),
            ShapeNode::Not(inner) | ShapeNode::Opposite(inner, true) => !inner.matches(has),
            ShapeNode::Mark(_) | ShapeNode::Optional(_) => true,
            ShapeNode::Opposite(_, false) | ShapeNode::Linked(_) => true,
        }
    }

    /// Visits each bundle that no match has all of.
    fn each_excluded(&self, visit: &mut dyn FnMut(&'static Shape)) {
        match self.node {
            ShapeNode::Not(bundle) => visit(bundle),
            ShapeNode::All(shapes) => shapes.iter().for_each(|shape| shape.each_excluded(visit)),
            _ => {}
        }
    }

    /// Whether no entity can match both. With `by_table`, whether no table can hold matches of both.
    pub(crate) fn is_disjoint(&self, other: &Self, by_table: bool) -> bool {
        self.excludes(other, by_table) || other.excludes(self, by_table)
    }

    /// Whether it has a `Without` that every match of `other` fails.
    fn excludes(&self, other: &Self, by_table: bool) -> bool {
        let mut found = false;
        self.each_excluded(&mut |bundle| {
            let mut has_all = true;
            bundle.each_needed(&mut |part| {
                let mut has = false;
                other.each_needed(&mut |needed| has |= needed.type_id == part.type_id);
                has_all &= has && !(by_table && part.is_sparse());
            });
            found |= has_all;
        });
        found
    }

    /// Visits each column that is read through links, with the shape of the rows that it is read in.
    pub(crate) fn each_linked_read(
        &self,
        visit: &mut dyn FnMut(&'static Descriptor, &'static Shape),
    ) {
        match self.node {
            ShapeNode::Linked(reached) => {
                reached.each_access(&mut |component, _| visit(component, reached));
                reached.each_linked_read(visit);
            }
            ShapeNode::All(shapes) | ShapeNode::Any(shapes) => {
                shapes.iter().for_each(|shape| shape.each_linked_read(visit));
            }
            ShapeNode::Optional(inner) | ShapeNode::Opposite(inner, _) => {
                inner.each_linked_read(visit);
            }
            _ => {}
        }
    }

    /// Visits each use of a column in the rows that match.
    pub(crate) fn each_access(&self, visit: &mut dyn FnMut(&'static Descriptor, Access)) {
        match self.node {
            ShapeNode::Component(descriptor) => visit(descriptor, Access::Read),
            ShapeNode::Ticks(descriptor) => visit(descriptor, Access::Ticks),
            ShapeNode::All(shapes) | ShapeNode::Any(shapes) => {
                shapes.iter().for_each(|shape| shape.each_access(visit));
            }
            ShapeNode::Optional(inner) | ShapeNode::Opposite(inner, _) => inner.each_access(visit),
            ShapeNode::Linked(_) => {}
            ShapeNode::Write(inner) => inner.each_access(&mut |one, _| visit(one, Access::Write)),
            ShapeNode::Member(_) | ShapeNode::Mark(_) | ShapeNode::With(_) | ShapeNode::Not(_) => {}
        }
    }

    /// False only if [`check_aliasing`](Self::check_aliasing) is sure to pass.
    pub(crate) const fn may_alias(&self) -> bool {
        let mut seen = Seen { columns: [(0, false); 64], len: 0 };
        seen.clashes(self, false)
    }

    /// Refuses a shape that writes a component and also uses it elsewhere.
    #[cold]
    pub(crate) fn check_aliasing(&self) -> Result<()> {
        let mut aliased = None;
        let mut linked = None;
        self.each_access(&mut |written, access| {
            if access == Access::Write {
                self.each_linked_read(&mut |read, rows| {
                    if read.type_id == written.type_id && !self.is_disjoint(rows, false) {
                        linked = linked.or(Some(written));
                    }
                });
                let mut uses = 0;
                self.each_access(&mut |other, access| {
                    uses +=
                        usize::from(other.type_id == written.type_id && access != Access::Ticks);
                });
                aliased = aliased.or((uses > 1).then_some(written));
            }
        });
        match (aliased, linked) {
            (Some(twice), _) => Err(Error::Aliased { component: twice.name(), as_column: false }),
            (_, Some(linked)) => Err(Error::AliasedThroughLink { component: linked.name() }),
            (None, None) => Ok(()),
        }
    }
}

/// The fingerprints met so far, and whether each is written.
struct Seen {
    columns: [(u64, bool); 64],
    len: usize,
}

impl Seen {
    const fn clashes(&mut self, shape: &Shape, writes: bool) -> bool {
        match shape.node {
            ShapeNode::Component(descriptor) => self.add_clashes(descriptor.fingerprint, writes),
            ShapeNode::All(mut shapes) | ShapeNode::Any(mut shapes) => {
                while let [first, rest @ ..] = shapes {
                    if self.clashes(first, writes) {
                        return true;
                    }
                    shapes = rest;
                }
                false
            }
            ShapeNode::Optional(inner) | ShapeNode::Linked(inner) => self.clashes(inner, writes),
            ShapeNode::Write(inner) => self.clashes(inner, true),
            _ => false,
        }
    }

    const fn add_clashes(&mut self, fingerprint: u64, writes: bool) -> bool {
        let mut rest = self.columns.split_at(self.len).0;
        while let [(other, written), tail @ ..] = rest {
            if *other == fingerprint && (writes || *written) {
                return true;
            }
            rest = tail;
        }
        if self.len == self.columns.len() {
            return true;
        }
        self.columns[self.len] = (fingerprint, writes);
        self.len += 1;
        false
    }
}
