//! Works out, once for a type, how the bytes of its old schema become those of its new one.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Outcome;
use super::defaults::default_bytes;
use super::read::Upgrade;
use crate::base::schema::graph::{Fields, Graph, Kind, Node, NodeId, Ty, VariantNode};
use crate::base::schema::{DataError, DataErrorKind, Scalar};

/// The steps for a pair of types and the pairs inside it. The first step is for the whole.
#[derive(Default)]
pub(super) struct EvolutionPlan {
    pub(super) steps: Vec<Step>,
    /// The migration for each node of the old schema. The list is empty unless a step migrates.
    pub(super) upgrades: Vec<Option<Upgrade>>,
}

/// The position of a step in its plan. Steps refer to each other, since types can recurse.
#[derive(Clone, Copy)]
pub(super) struct StepId(pub(super) usize);

pub(super) enum Step {
    Scalar {
        from: Scalar,
        to: Scalar,
    },
    Any,
    /// A value has become optional.
    Wrap(StepId),
    Option(StepId),
    List(StepId),
    /// An array, which may have become a list.
    Array {
        item: StepId,
        len: usize,
        to_list: bool,
    },
    /// A set, or a map with the step for its values.
    Keyed(StepId, Option<StepId>),
    Record(FieldsPlan),
    /// The plan for each variant of the old enum, in its order.
    Enum(Vec<VariantPlan>),
    /// The value goes through the user's function as a `Value`.
    Migrate {
        from: NodeId,
        to: NodeId,
    },
}

pub(super) enum VariantPlan {
    Kept {
        position: usize,
        fields: FieldsPlan,
    },
    /// The variant is gone, which is an error only if a value turns out to use it.
    Removed(DataError),
}

pub(super) struct FieldsPlan {
    /// What to do with each old field.
    pub(super) reads: Vec<(Arc<str>, Read)>,
    /// Where each new field comes from; `None` if the reads give them all, in order.
    pub(super) layout: Option<Vec<FieldSource>>,
}

pub(super) enum Read {
    Keep(StepId),
    Drop(NodeId),
}

pub(super) enum FieldSource {
    Old(usize),
    Default(Vec<u8>),
}

struct Planner<'a> {
    old: &'a Graph,
    new: &'a Graph,
    /// The pair for each step, with the field where it first came up, for errors.
    pairs: Vec<(NodeId, NodeId, String)>,
    known: HashMap<(NodeId, NodeId), StepId>,
    dropped: &'a mut HashSet<String>,
}

impl EvolutionPlan {
    pub(super) fn new(old: Ty<'_>, new: Ty<'_>, dropped: &mut HashSet<String>) -> Outcome<Self> {
        let mut planner = Planner {
            old: old.graph,
            new: new.graph,
            pairs: Vec::new(),
            known: HashMap::new(),
            dropped,
        };
        planner.step_for(old.id, new.id, new.name());
        let mut plan = Self::default();
        // A work list rather than recursion, since the old schema may be of any depth.
        while let Some((from, to, place)) = planner.pairs.get(plan.steps.len()).cloned() {
            plan.steps.push(planner.step(from, to, &place).map_err(|error| error.about(&place))?);
        }
        plan.find_upgrades(old.graph, new)?;
        Ok(plan)
    }

    /// Whether the old bytes are the new bytes.
    pub(super) fn is_identity(&self) -> bool {
        let same = |plan: &FieldsPlan| {
            plan.layout.is_none() && plan.reads.iter().all(|read| matches!(read.1, Read::Keep(_)))
        };
        self.steps.iter().all(|step| match step {
            Step::Scalar { from, to } => from == to,
            Step::Any | Step::Option(_) | Step::List(_) | Step::Keyed(..) => true,
            Step::Array { to_list, .. } => !to_list,
            Step::Record(fields) => same(fields),
            Step::Enum(variants) => variants.iter().enumerate().all(|(old, variant)| {
                matches!(variant, VariantPlan::Kept { position, fields } if *position == old && same(fields))
            }),
            Step::Wrap(_) | Step::Migrate { .. } => false,
        })
    }

    /// A migration may move fields anywhere, so the types inside it are matched by name, not place.
    fn find_upgrades(&mut self, old: &Graph, new: Ty<'_>) -> Outcome {
        let current = new.graph.reachable(new.id);
        let mut inside = Vec::new();
        for step in &self.steps {
            if let Step::Migrate { from, to } = *step {
                self.upgrades.resize(old.nodes.len(), None);
                self.upgrades[from.index()] = upgrade(&old[from], &new.graph[to])?;
                inside.push(from);
            }
        }
        for id in old.reachable_from(inside) {
            if self.upgrades[id.index()].is_some() {
                continue;
            }
            let candidates = current.iter().map(|&id| &new.graph[id]);
            let mut namesakes = candidates.filter(|node| is_called(node, &old[id].name));
            let Some(first) = namesakes.next() else { continue };
            if namesakes.any(|other| other.version != first.version) {
                let problem = format!("several types are called `{}`", first.name);
                return Err(DataError::new(DataErrorKind::Incompatible, problem)
                    .with_help("tell them apart with `#[data(name = \"...\")]`"));
            }
            self.upgrades[id.index()] = upgrade(&old[id], first)?;
        }
        Ok(())
    }
}

impl Planner<'_> {
    fn step_for(&mut self, from: NodeId, to: NodeId, place: &str) -> StepId {
        *self.known.entry((from, to)).or_insert_with(|| {
            self.pairs.push((from, to, place.to_owned()));
            StepId(self.pairs.len() - 1)
        })
    }

    fn step(&mut self, from: NodeId, to: NodeId, place: &str) -> Outcome<Step> {
        let old = &self.old[from];
        let new = &self.new[to];
        let mut inner = |from: &NodeId, to: &NodeId| self.step_for(*from, *to, place);
        Ok(match (&old.kind, &new.kind) {
            (Kind::Option(a), Kind::Option(b)) => Step::Option(inner(a, b)),
            (_, Kind::Option(b)) => Step::Wrap(inner(&from, b)),
            _ if upgrade(old, new)?.is_some() => Step::Migrate { from, to },
            (&Kind::Scalar(from), &Kind::Scalar(to)) if from.widens_to(to) => {
                Step::Scalar { from, to }
            }
            (Kind::Any, Kind::Any) => Step::Any,
            (Kind::List(a) | Kind::Set(a), Kind::List(b)) => Step::List(inner(a, b)),
            (Kind::Array(a, len), Kind::Array(b, new_len)) if len == new_len => {
                Step::Array { item: inner(a, b), len: *len, to_list: false }
            }
            (Kind::Array(a, len), Kind::List(b)) => {
                Step::Array { item: inner(a, b), len: *len, to_list: true }
            }
            (Kind::Set(a), Kind::Set(b)) => Step::Keyed(inner(a, b), None),
            (Kind::Map(a, x), Kind::Map(b, y)) => Step::Keyed(inner(a, b), Some(inner(x, y))),
            (Kind::Record(a), Kind::Record(b)) => Step::Record(self.fields(a, b, &new.name)?),
            (Kind::Enum(a), Kind::Enum(b)) => {
                let variants = a.iter().map(|variant| self.variant(variant, b, &new.name));
                Step::Enum(variants.collect::<Outcome<_>>()?)
            }
            _ => {
                let problem = format!("was saved as `{}`, but is now `{}`", old.name, new.name);
                return Err(DataError::new(DataErrorKind::Incompatible, problem).with_help(
                    "give the type that has the field `#[data(version = ..., migrate = ...)]`",
                ));
            }
        })
    }

    fn variant(
        &mut self,
        old: &VariantNode,
        new: &[VariantNode],
        owner: &str,
    ) -> Outcome<VariantPlan> {
        let name = &old.label.name;
        let Some(position) = new.iter().position(|variant| variant.label.answers_to(name)) else {
            let problem = format!("`{owner}` no longer has the variant `{name}`");
            let help = format!("add `#[data(alias = \"{name}\")]` to its successor, or migrate");
            let error = DataError::new(DataErrorKind::Incompatible, problem).with_help(help);
            return Ok(VariantPlan::Removed(error));
        };
        let owner = format!("{owner}::{}", new[position].label.name);
        let fields = self.fields(&old.fields, &new[position].fields, &owner)?;
        Ok(VariantPlan::Kept { position, fields })
    }

    fn fields(&mut self, old: &Fields, new: &Fields, owner: &str) -> Outcome<FieldsPlan> {
        let mut reads: Vec<_> = old
            .list
            .iter()
            .map(|field| (field.label.name.clone(), Read::Drop(field.node)))
            .collect();
        let mut layout = Vec::new();
        for field in &new.list {
            let label = &field.label;
            let by_name = old.list.iter().position(|old| old.label.name == label.name);
            let by_alias = || old.list.iter().position(|old| label.answers_to(&old.label.name));
            layout.push(match by_name.or_else(by_alias) {
                Some(position) => {
                    let place = format!("{owner}.{}", label.name);
                    let step = self.step_for(old.list[position].node, field.node, &place);
                    reads[position].1 = Read::Keep(step);
                    FieldSource::Old(position)
                }
                None => {
                    let ty = self.new.ty(field.node).field(field);
                    FieldSource::Default(default_bytes(ty)?)
                }
            });
        }
        let dropped = reads.iter().filter(|(_, read)| matches!(read, Read::Drop(_)));
        self.dropped.extend(dropped.map(|(name, _)| format!("{owner}.{name}")));
        let origin =
            |source: &FieldSource| if let FieldSource::Old(at) = source { Some(*at) } else { None };
        let in_order = layout.iter().all(|source| origin(source).is_some())
            && layout.iter().map(origin).is_sorted();
        Ok(FieldsPlan { reads, layout: (!in_order).then_some(layout) })
    }
}

/// The migration that values of `old` need, if any. Fails if they are from a later version.
fn upgrade(old: &Node, new: &Node) -> Outcome<Option<Upgrade>> {
    if old.version > new.version {
        let name = &new.name;
        let saved = old.version;
        let known = new.version;
        let problem = format!("`{name}` was saved at version {saved}, but this is version {known}");
        return Err(DataError::new(DataErrorKind::NewerVersion, problem)
            .with_help("open the data with the newer program that wrote it"));
    }
    let migrate = new.migrate.clone().filter(|_| old.version < new.version);
    Ok(migrate.map(|migrate| Upgrade { name: new.name.clone(), to: new.version, migrate }))
}

/// Whether `node` has this name or alias, whatever the generic arguments.
fn is_called(node: &Node, name: &str) -> bool {
    let name = name.split('<').next();
    node.name.split('<').next() == name || node.aliases.iter().any(|alias| Some(&**alias) == name)
}
