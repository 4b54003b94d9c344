//! A component that is defined at run time, and how its values lie in memory.
//!
//! A value is like a C struct of its plain fields. If it has anything else, such as a string, the
//! struct starts with the *rest*: a `Value` of the whole schema, whose plain fields are blank. The
//! rest is then the column's first lane, and all that needs cloning and dropping.

use std::alloc::Layout;
use std::sync::Arc;

use super::columns::lane_count;
use super::{LaneLayout, StorageKind};
use crate::base::memory::{DropFn, drop_fn};
use crate::base::schema::plain::{Bounds, MAX_PARTS, PlainField, bounds_of, field_path};
use crate::base::schema::{Scalar, Schema, Shape, Value};
use crate::base::serial::next_serial;

/// A record that nests more deeply than this is stored whole, as is one of too many parts.
const MAX_DEPTH: usize = 16;

/// How a run-time component is to be stored.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    pub(crate) sparse: bool,
    pub(crate) tracked: bool,
    pub(crate) transient: bool,
    pub(crate) whole: bool,
}

/// One definition. It is to a run-time component what a `Descriptor` is to a Rust type.
pub(crate) struct Defined {
    /// A number that no other definition has.
    pub(super) serial: u64,
    pub(super) name: Arc<str>,
    pub(in crate::storage) options: Options,
    pub(super) layout: Layout,
    /// The lanes that it takes in its entity's table.
    pub(super) columns: usize,
    pub(super) schema: Schema,
    /// What a save said that it requires, to be saved again.
    pub(super) saved_requirements: Option<Vec<String>>,
    /// The fields that have a lane each, in the order that they are encoded.
    pub(super) leaves: Vec<PlainField>,
    /// The way to each of those in a `Value`.
    pub(super) routes: Vec<Route>,
    /// The parts that the rest holds, in the same order. A value that is stored whole is one.
    pub(super) others: Vec<OtherPart>,
}

/// The position of each field or element on the way to a part of a value.
pub(super) type Route = Vec<usize>;

/// A part of a value that has no lane of its own.
pub(super) struct OtherPart {
    path: String,
    pub(super) route: Route,
    pub(super) schema: Schema,
    /// How many leaves are encoded before it.
    pub(super) leaves_before: usize,
}

impl Defined {
    pub(crate) fn new(schema: Schema, options: Options) -> Self {
        let mut flat = Flattener::default();
        let is_split = !options.whole && flat.add(&schema, String::new(), &[None, None]).is_some();
        if !is_split || (flat.leaves.is_empty() && !flat.others.is_empty()) {
            flat = Flattener::default();
            flat.add_other(&schema, String::new());
        }
        let Flattener { mut leaves, routes, others, .. } = flat;
        let mut layout =
            if others.is_empty() { Layout::new::<()>() } else { Layout::new::<Value>() };
        for leaf in &mut leaves {
            (layout, leaf.offset) = layout.extend(leaf.layout).expect("there are few leaves");
        }
        let mut defined = Self {
            serial: next_serial(),
            name: schema.name().into(),
            options,
            layout: layout.pad_to_align(),
            columns: 0,
            saved_requirements: None,
            schema,
            leaves,
            routes,
            others,
        };
        if !options.sparse {
            defined.columns = lane_count(defined.lanes().len(), options.tracked);
        }
        defined
    }

    /// Stores it whole unless all its fields are plain. It then has as many columns as files count on.
    #[cfg(feature = "save")]
    pub(crate) fn unmixed(self) -> Self {
        if !self.has_rest() {
            return self;
        }
        let whole = Self::new(self.schema, Options { whole: true, ..self.options });
        Self { name: self.name, saved_requirements: self.saved_requirements, ..whole }
    }

    /// A saved component's name need not be that of its schema.
    #[cfg(feature = "save")]
    pub(crate) fn renamed(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    #[cfg(feature = "save")]
    pub(crate) fn requiring(self, saved_requirements: Option<Vec<String>>) -> Self {
        Self { saved_requirements, ..self }
    }

    /// The lanes that it takes in its entity's table.
    #[cfg(feature = "save")]
    pub(crate) fn columns(&self) -> usize {
        self.columns
    }

    /// Whether a value starts with a `Value`.
    #[inline]
    pub(crate) fn has_rest(&self) -> bool {
        !self.others.is_empty()
    }

    /// Whether all that `path` reaches is in the rest. It is false for some other spellings of a path.
    pub(super) fn is_in_rest(&self, path: &str) -> bool {
        let ends_a_step = |after: &str| after.is_empty() || after.starts_with(['.', '[']);
        self.others.iter().any(|other| {
            other.route.is_empty() || path.strip_prefix(&other.path).is_some_and(ends_a_step)
        })
    }

    /// The way to the part at `path` in the rest, if that part is a string.
    pub(super) fn route_to_string(&self, path: &str) -> Option<&Route> {
        let other = self.others.iter().find(|other| other.path == path)?;
        matches!(other.schema.shape(), Shape::Scalar(Scalar::String)).then_some(&other.route)
    }

    pub(super) fn drop_fn(&self) -> Option<DropFn> {
        drop_fn::<Value>().filter(|_| self.has_rest())
    }

    pub(super) fn storage(&self) -> StorageKind {
        match *self.leaves {
            _ if self.options.sparse => StorageKind::Sparse,
            [] => StorageKind::Table,
            _ => StorageKind::Soa,
        }
    }

    pub(super) fn lanes(&self) -> Box<[LaneLayout]> {
        let lane = |offset, layout| LaneLayout { offset, layout, type_id: None };
        if self.layout.size() == 0 && (self.options.sparse || self.options.tracked) {
            return Box::new([lane(0, self.layout)]);
        }
        let rest = self.has_rest().then(|| lane(0, Layout::new::<Value>()));
        rest.into_iter()
            .chain(self.leaves.iter().map(|leaf| lane(leaf.offset, leaf.layout)))
            .collect()
    }

    pub(super) fn leaf(&self, path: &str) -> Option<&PlainField> {
        self.leaves.iter().find(|leaf| leaf.path == path)
    }

    /// Where a value holds entities, outside its rest.
    pub(super) fn entity_offsets(&self) -> impl Iterator<Item = usize> {
        self.leaves.iter().filter(|leaf| leaf.scalar == Scalar::Entity).map(|leaf| leaf.offset)
    }
}

/// Lists the parts of a schema in the order that they are encoded.
#[derive(Default)]
struct Flattener {
    leaves: Vec<PlainField>,
    routes: Vec<Route>,
    others: Vec<OtherPart>,
    /// The way to the part that is being listed.
    route: Route,
    parts: usize,
}

impl Flattener {
    /// `None` if the type is too large or too deep to be split.
    fn add(&mut self, schema: &Schema, path: String, range: &Bounds) -> Option<()> {
        if self.parts > MAX_PARTS || self.route.len() > MAX_DEPTH {
            return None;
        }
        self.parts += 1;
        match schema.shape() {
            Shape::Scalar(scalar) if let Some((layout, _)) = scalar.plain_type() => {
                self.leaves.push(PlainField {
                    path,
                    scalar,
                    layout,
                    offset: 0,
                    range: range.clone(),
                });
                self.routes.push(self.route.clone());
            }
            Shape::Record(fields) => {
                for (position, field) in fields.iter().enumerate() {
                    self.route.push(position);
                    self.add(&field.schema(), field_path(&path, field.name()), &bounds_of(field))?;
                    self.route.pop();
                }
            }
            Shape::Array(item, len) => {
                for index in 0..len {
                    self.route.push(index);
                    self.add(&item, format!("{path}[{index}]"), range)?;
                    self.route.pop();
                }
            }
            _ => self.add_other(schema, path),
        }
        Some(())
    }

    fn add_other(&mut self, schema: &Schema, path: String) {
        let route = self.route.clone();
        let leaves_before = self.leaves.len();
        self.others.push(OtherPart { path, route, schema: schema.clone(), leaves_before });
    }
}
