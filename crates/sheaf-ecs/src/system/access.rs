//! What a system's parameters borrow, and which borrows cannot be held together.

use std::any::TypeId;

use super::SystemParam;
use super::abilities::KnownAbilities;
use super::memory::LocalType;
use crate::base::error::{Error, Result};
use crate::base::name::TypeName;
use crate::storage::bundle::{self, Shape};
use crate::storage::component::{ComponentType, Descriptor, Transient};
use crate::storage::resource::ResourceType;
use crate::world::Guard;

/// Everything that one system borrows. It is the same in every world.
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Access {
    borrows: Vec<ParamBorrow>,
    /// The way to the parameter that is being declared.
    path: Vec<PathStep>,
    /// The first query that aliases all by itself.
    aliased: Option<String>,
    /// The types of its `Local`s, in the order of the parameters.
    pub(super) locals: Vec<LocalType>,
    /// Whether the system has a place among events or removals.
    pub(super) reads_logs: bool,
    /// Whether the system reads [`ConfirmedEvents`](super::ConfirmedEvents).
    pub(super) reads_confirmed: bool,
}

/// One level of the way from a system to one of its parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathStep {
    /// A position among a function's arguments or in a tuple.
    Part(usize),
    Field(&'static str),
    /// A position in a `ParamSet`, whose members are never lent together.
    Member(usize),
}

struct ParamBorrow {
    target: Borrowed,
    writes: bool,
    /// Whether a write to the target may change how many entities a `Single` matches.
    sways_single: bool,
    path: Box<[PathStep]>,
}

/// Something that a parameter can borrow.
#[derive(Clone)]
pub(crate) enum Borrowed {
    /// A component, in the rows that a query of this shape matches.
    Column(&'static Descriptor, &'static Shape),
    /// A component in every row, as a run-time system declares it.
    Values(ComponentType),
    Resource(ResourceType),
    Events(TypeId, TypeName),
    Commands,
    /// The system reads only what cannot change while systems share the world, such as which
    /// entities exist.
    Structure,
    World,
    /// The system's own memory, which is lent apart from the world.
    Local,
}

impl Access {
    /// What the parameters `P` borrow.
    pub(crate) fn of<P: SystemParam>() -> Self {
        let mut access = Self::default();
        P::declare(&mut access);
        access
    }

    /// Declares `P`, which lies at `step` within the current parameter.
    pub(crate) fn nested<P: SystemParam>(&mut self, step: PathStep) {
        self.path.push(step);
        let before = self.borrows.len();
        P::declare(self);
        if self.borrows.len() == before {
            // The parameter still holds on to the world, so `&mut World` cannot stand beside it.
            self.read(Borrowed::Structure);
        }
        self.path.pop();
    }

    /// Declares a field of a derived parameter.
    pub fn field<P: SystemParam>(&mut self, name: &'static str) {
        self.nested::<P>(PathStep::Field(name));
    }

    pub(crate) fn read(&mut self, target: Borrowed) {
        self.borrow(target, false);
    }

    pub(crate) fn write(&mut self, target: Borrowed) {
        self.borrow(target, true);
    }

    pub(super) fn borrow(&mut self, target: Borrowed, writes: bool) {
        let path = self.path.as_slice().into();
        self.borrows.push(ParamBorrow { target, writes, sways_single: false, path });
    }

    /// Declares the query of a `Single`.
    pub(crate) fn single(&mut self, declare_query: fn(&mut Self)) {
        let before = self.borrows.len();
        declare_query(self);
        for borrow in &mut self.borrows[before..] {
            borrow.sways_single = matches!(
                borrow.target,
                Borrowed::Column(component, rows) if component.tracked && rows.facts.reads_ticks
            );
        }
    }

    /// Declares the columns of a query, whose `shape` covers its terms and its filters.
    pub(crate) fn query(&mut self, shape: &'static Shape) {
        if let Err(error) = shape.check_aliasing() {
            self.aliased.get_or_insert(format!("cannot have {}: {error}", place(&self.path)));
        }
        shape.each_access(&mut |component, access| match access {
            bundle::Access::Write => self.write(Borrowed::Column(component, shape)),
            _ => self.read(Borrowed::Column(component, shape)),
        });
        shape.each_linked_read(&mut |component, rows| self.read(Borrowed::Column(component, rows)));
    }

    /// Whether the system can reach all of the world, so that nothing may run beside it.
    pub(crate) fn runs_alone(&self) -> bool {
        self.borrows.iter().any(|borrow| matches!(borrow.target, Borrowed::World))
    }

    /// Whether the world has to remember anything of the system.
    pub(super) fn remembers(&self) -> bool {
        let is_tracked = |target: &Borrowed| match target {
            Borrowed::Column(component, _) => component.tracked,
            Borrowed::Values(kind) => kind.is_tracked(),
            _ => false,
        };
        self.is_particular() || self.borrows.iter().any(|borrow| is_tracked(&borrow.target))
    }

    /// Whether the system has a `Local`, a reader or a change filter, so that the memory of another
    /// system would change what it does.
    pub(super) fn is_particular(&self) -> bool {
        !self.locals.is_empty() || self.looks_back()
    }

    /// Whether the system has a reader or a change filter, which are told what has happened since
    /// it ran.
    pub(super) fn looks_back(&self) -> bool {
        let filters = |target: &Borrowed| match target {
            Borrowed::Column(_, rows) => rows.facts.reads_ticks,
            Borrowed::Values(kind) => kind.is_tracked(),
            _ => false,
        };
        self.reads_logs || self.borrows.iter().any(|borrow| filters(&borrow.target))
    }

    /// Whether nothing that it does can change the state.
    pub(super) fn only_watches(&self, catalogue: &KnownAbilities) -> bool {
        let is_open_ended = |borrow: &ParamBorrow| {
            borrow.writes && matches!(borrow.target, Borrowed::World | Borrowed::Commands)
        };
        !self.borrows.iter().any(|one| is_open_ended(one) || one.writes_state(Some(catalogue)))
    }

    /// Refuses a presentation's system that would write state. Only a world's `catalogue` can tell
    /// that of events.
    pub(super) fn check_presentation(
        &self,
        system: &str,
        catalogue: Option<&KnownAbilities>,
    ) -> Result<()> {
        let Some(borrow) = self.borrows.iter().find(|one| one.writes_state(catalogue)) else {
            return Ok(());
        };
        let remedy = match borrow.target {
            Borrowed::Column(..) => {
                "restrict the query `With<Transient>`, or mark the component `#[component(transient)]`"
            }
            Borrowed::Values(_) => "make the component transient",
            Borrowed::Resource(..) => "mark the resource `#[resource(transient)]`",
            _ => "derive `Event` with `#[event(transient)]`, or call `World::register_transient`",
        };
        let problem = format!(
            "{}, which is part of the simulation's state\n\
             help: {remedy}; or move the system to the simulation; or take `&mut World`",
            borrow.describe()
        );
        Err(Error::WritesState { system: system.into(), problem: problem.into() })
    }

    /// Refuses a system of the simulation that would read what differs between peers.
    pub(super) fn check_simulation(&self, system: &str) -> Result<()> {
        match self.reads_confirmed {
            true => Err(Error::OnlyForPresentation { system: system.into() }),
            false => Ok(()),
        }
    }

    /// Refuses the parameters that an observer cannot have.
    pub(super) fn check_observer(&self, observer: &str) -> Result<()> {
        let writes = |is_wanted: fn(&Borrowed) -> bool| {
            self.borrows.iter().any(|borrow| borrow.writes && is_wanted(&borrow.target))
        };
        let problem = if writes(|target| matches!(target, Borrowed::World)) {
            "takes `&mut World`, but runs while a change is half made\n\
             help: take `Commands`, whose `queue` lends the world afterwards"
        } else if writes(|target| matches!(target, Borrowed::Events(..))) {
            "takes an `EventWriter`, whose events a transaction could not take back\n\
             help: take `Commands`, and call `send_event`"
        } else if self.is_particular() {
            "takes a `Local`, a reader or a change filter, but remembers nothing between calls\n\
             help: keep that in a resource, or do the work in a system"
        } else {
            return Ok(());
        };
        Err(Error::UnfitObserver { observer: observer.into(), problem: problem.into() })
    }

    /// The types of the components and resources that the parameters can write.
    pub(super) fn written_types(&self) -> Vec<TypeId> {
        let written = self.borrows.iter().filter(|borrow| borrow.writes);
        let type_of = |borrow: &ParamBorrow| match &borrow.target {
            Borrowed::Column(component, _) => Some(component.type_id),
            Borrowed::Resource(resource) => Some(resource.descriptor.type_id),
            _ => None,
        };
        written.filter_map(type_of).collect()
    }

    /// Has the open transaction copy all that the parameters can write.
    pub(super) fn copy_written(&self, world: &mut Guard<'_>) -> Result<()> {
        let mut written = self.borrows.iter().filter(|borrow| borrow.writes);
        written.try_for_each(|borrow| match &borrow.target {
            Borrowed::Column(component, _) => world.copy_column(component),
            Borrowed::Resource(resource) => {
                let position = world.register_resource(resource.clone());
                world.copy_resource(position)
            }
            _ => Ok(()),
        })
    }

    /// Whether all that the world may have to remember of the system is when it last asked whether
    /// a resource has changed.
    pub(super) fn only_asks(&self) -> bool {
        !self.remembers() && self.takes_resources()
    }

    pub(super) fn takes_resources(&self) -> bool {
        self.borrows.iter().any(|borrow| matches!(borrow.target, Borrowed::Resource(..)))
    }

    /// Refuses parameters that cannot be lent at the same time.
    pub(crate) fn check(&self, system: &str) -> Result<()> {
        let mut pairs = self.borrows.iter().enumerate().flat_map(|(position, first)| {
            self.borrows[position + 1..].iter().map(move |second| (first, second))
        });
        let clash = pairs.find(|(a, b)| are_lent_together(&a.path, &b.path) && a.clashes(b, false));
        let problem = (self.aliased.clone())
            .or_else(|| self.borrows.iter().find_map(ParamBorrow::world_in_set))
            .or_else(|| clash.map(|(first, second)| explain(first, second)))
            .or_else(|| self.swayed_single());
        match problem {
            Some(problem) => {
                Err(Error::ConflictingParams { system: system.into(), problem: problem.into() })
            }
            None => Ok(()),
        }
    }

    /// A member of a set is fetched when it is lent, so another's write could leave a `Single` with a
    /// change filter without its only match.
    fn swayed_single(&self) -> Option<String> {
        self.borrows.iter().filter(|single| single.sways_single).find_map(|single| {
            let mut others = self.borrows.iter().filter(|other| other.path != single.path);
            let writer = others.find(|other| other.writes && other.clashes(single, false))?;
            Some(format!(
                "{}, which can change how many entities the `Single` in {} matches\n\
                 help: make that a `Query`, and call `single()` on it",
                writer.describe(),
                place(&single.path)
            ))
        })
    }

    pub(crate) fn stages(&self) -> bool {
        self.borrows.iter().any(|borrow| matches!(borrow.target, Borrowed::Commands))
    }

    /// Whether two systems must take turns.
    pub(crate) fn conflicts_with(&self, other: &Self) -> bool {
        self.borrows.iter().any(|a| other.borrows.iter().any(|b| a.clashes(b, true)))
    }
}

impl ParamBorrow {
    /// Whether the system writes a component, a resource or events that are state.
    fn writes_state(&self, catalogue: Option<&KnownAbilities>) -> bool {
        self.writes
            && match &self.target {
                Borrowed::Column(component, rows) => !component.transient && !are_transient(rows),
                Borrowed::Values(kind) => !kind.is_transient(),
                Borrowed::Resource(resource) => !resource.descriptor.transient,
                Borrowed::Events(id, _) => catalogue.is_some_and(|all| !all.is_transient(*id)),
                Borrowed::Commands | Borrowed::Structure | Borrowed::World | Borrowed::Local => {
                    false
                }
            }
    }

    fn clashes(&self, other: &Self, between_systems: bool) -> bool {
        let overlap = || match (&self.target, &other.target) {
            (Borrowed::Local, _) | (_, Borrowed::Local) => false,
            (Borrowed::World, _) | (_, Borrowed::World) => true,
            (Borrowed::Column(a, rows_a), Borrowed::Column(b, rows_b)) => {
                // Systems write different ticks to a chunk's marks, so they must not even share a
                // chunk. Only different tables are sure not to.
                let by_table = between_systems;
                let disjoint = || rows_a.is_disjoint(rows_b, by_table);
                a.type_id == b.type_id && ((by_table && a.is_sparse()) || !disjoint())
            }
            (Borrowed::Values(a), Borrowed::Values(b)) => a == b,
            (Borrowed::Values(a), Borrowed::Column(b, _))
            | (Borrowed::Column(b, _), Borrowed::Values(a)) => *a == ComponentType::Rust(b),
            (Borrowed::Resource(a), Borrowed::Resource(b)) => a == b,
            (Borrowed::Events(a, _), Borrowed::Events(b, _)) => a == b,
            // Systems take turns only if they share a seat, which the plan decides.
            (Borrowed::Commands, Borrowed::Commands) => !between_systems,
            _ => false,
        };
        (self.writes || other.writes) && overlap()
    }

    /// The other members of a set would be lent a world that is no longer what they were made for.
    fn world_in_set(&self) -> Option<String> {
        let in_set = self.path.iter().any(|step| matches!(step, PathStep::Member(_)));
        (in_set && self.writes && matches!(self.target, Borrowed::World)).then(|| {
            format!(
                "has `&mut World` as {}\nhelp: take it outside the `ParamSet`, beside `Local`s only",
                place(&self.path)
            )
        })
    }

    fn describe(&self) -> String {
        let action = match (&self.target, self.writes) {
            (Borrowed::Column(component, _), true) => {
                format!("borrows `{}` mutably", component.name())
            }
            (Borrowed::Column(component, rows), false) if rows.facts.is_reached => {
                format!("reads `{}` through a link", component.name())
            }
            (Borrowed::Column(component, _), false) => format!("reads `{}`", component.name()),
            // A run-time system has no parameters to point to.
            (Borrowed::Values(kind), true) => return format!("writes `{}`", kind.name()),
            (Borrowed::Values(kind), false) => return format!("reads `{}`", kind.name()),
            (Borrowed::Resource(kind), true) => {
                format!("borrows the resource `{}` mutably", kind.name())
            }
            (Borrowed::Resource(kind), false) => format!("reads the resource `{}`", kind.name()),
            (Borrowed::Events(_, name), true) => format!("sends `{name}` events"),
            (Borrowed::Events(_, name), false) => format!("reads `{name}` events"),
            (Borrowed::Commands, _) => "takes `Commands`".into(),
            (Borrowed::World, true) => "borrows the whole world mutably".into(),
            (Borrowed::World, false) => "reads the whole world".into(),
            (Borrowed::Structure | Borrowed::Local, _) => "looks at the world".into(),
        };
        format!("{action} in {}", place(&self.path))
    }
}

/// Whether a query of this shape matches only transient entities.
fn are_transient(rows: &Shape) -> bool {
    let mut found = false;
    rows.each_needed(&mut |component| found |= component.type_id == TypeId::of::<Transient>());
    found
}

/// False for one and the same parameter, and for different members of one set.
fn are_lent_together(first: &[PathStep], second: &[PathStep]) -> bool {
    let fork = first.iter().zip(second).find(|(a, b)| a != b);
    fork.is_some_and(|(step, _)| !matches!(step, PathStep::Member(_)))
}

fn explain(first: &ParamBorrow, second: &ParamBorrow) -> String {
    let world = [first, second].into_iter().filter(|one| matches!(one.target, Borrowed::World));
    let is_linked = |one: &ParamBorrow| matches!(one.target, Borrowed::Column(_, rows) if rows.facts.is_reached);
    let help = match (world.map(|one| one.writes).max(), &first.target) {
        (Some(true), _) => "beside `&mut World` take only `Local`s, and reach the rest through it",
        (Some(false), _) => "take `&mut World` alone, or put both in a `ParamSet`",
        _ if is_linked(first) || is_linked(second) => {
            "give the link a filter that the written rows fail, as in `Target<R, &T, Without<Moon>>`, \
             or put both queries in a `ParamSet`"
        }
        (_, Borrowed::Column(..)) => {
            "merge the two queries, make them disjoint with `With` and `Without`, \
             or put both in a `ParamSet`"
        }
        (_, Borrowed::Resource(..)) => "keep one `ResMut`, which also reads",
        (_, Borrowed::Commands) => "take it once, and lend it as `&mut Commands`",
        _ => "put both in a `ParamSet`, or split the system in two",
    };
    format!("{} and {}\nhelp: {help}", first.describe(), second.describe())
}

/// Words a path: "the field `ships` of its 2nd parameter".
fn place(path: &[PathStep]) -> String {
    let steps = path.iter().enumerate().rev().map(|(depth, step)| match step {
        PathStep::Part(position) if depth == 0 => format!("its {} parameter", ordinal(*position)),
        PathStep::Part(position) => format!("the {} part of ", ordinal(*position)),
        PathStep::Member(position) => format!("the {} member of ", ordinal(*position)),
        PathStep::Field(name) => format!("the field `{name}` of "),
    });
    let whole = (!matches!(path.first(), Some(PathStep::Part(_)))).then(|| "its parameters".into());
    steps.chain(whole).collect()
}

/// "1st" for position 0. No tuple is long enough to have a 21st.
pub(super) fn ordinal(position: usize) -> String {
    format!("{}{}", position + 1, ["st", "nd", "rd"].get(position).unwrap_or(&"th"))
}
