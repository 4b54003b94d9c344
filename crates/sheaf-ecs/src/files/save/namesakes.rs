//! Choosing among the types that answer to one saved name.

use hashbrown::HashMap;

use crate::base::error::{Result, TypeKind};
use crate::base::schema::codec::Evolution;
use crate::base::schema::{Schema, Shape};

/// A type that a saved name may stand for.
pub(super) struct Candidate<T> {
    pub(super) item: T,
    pub(super) name: String,
    pub(super) path: &'static str,
    pub(super) schema: Option<Schema>,
    pub(super) transient: bool,
}

/// Types of one kind, by name and alias.
pub(super) struct Candidates<T> {
    positions: HashMap<String, Vec<usize>>,
    candidates: Vec<Candidate<T>>,
}

impl<T> Candidates<T> {
    pub(super) fn of(candidates: impl Iterator<Item = Candidate<T>>) -> Self {
        let candidates: Vec<_> = candidates.collect();
        let mut positions = HashMap::<String, Vec<usize>>::new();
        for (position, one) in candidates.iter().enumerate() {
            for name in one.schema.iter().flat_map(Schema::aliases).chain([&one.name]) {
                let holders = positions.entry_ref(name.as_str()).or_default();
                holders.extend((holders.last() != Some(&position)).then_some(position));
            }
        }
        Self { positions, candidates }
    }

    /// The types that have `name` now, or had it once.
    pub(super) fn holders(&self, name: &str) -> impl Iterator<Item = &Candidate<T>> + use<'_, T> {
        self.positions.get(name).into_iter().flatten().map(|position| &self.candidates[*position])
    }
}

/// How well a world knows a type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Familiarity {
    /// The program has it, and the world has not seen it.
    Linked,
    Used,
    Registered,
}

/// How well a type's schema fits the saved one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    NotData,
    /// It has none of the saved fields or variants.
    Unrelated,
    /// It has some, but would drop others or cannot read them.
    Related,
    Lossless,
    /// It differs only in what the bytes do not show, such as a doc comment.
    SameBytes,
    Exact,
}

impl<T> Candidate<T> {
    pub(super) fn is_exactly(&self, name: &str, saved: Option<&Schema>) -> bool {
        self.name == name && self.schema.as_ref() == saved
    }

    /// With no `saved` schema, every type that is `Data` fits alike.
    fn fit(&self, name: &str, saved: Option<&Schema>) -> Likeness {
        let Some(schema) = &self.schema else { return Likeness::NotData };
        let Some(saved) = saved else { return Likeness::SameBytes };
        if self.is_exactly(name, Some(saved)) {
            return Likeness::Exact;
        }
        let is_related = schema.version() != saved.version() || shares_a_part(saved, schema);
        match Evolution::plan(saved, schema) {
            _ if !is_related => Likeness::Unrelated,
            Ok(plan) if plan.is_identity() => Likeness::SameBytes,
            Ok(plan) if plan.dropped().next().is_none() => Likeness::Lossless,
            _ => Likeness::Related,
        }
    }

    /// Whether an attribute gave it `name`. Namesakes by accident all have it as their Rust name.
    fn claims(&self, name: &str) -> bool {
        let bare = |path| str::split(path, '<').next().and_then(|head| head.rsplit("::").next());
        bare(self.path) != bare(name)
    }
}

fn shares_a_part(saved: &Schema, current: &Schema) -> bool {
    match (saved.shape(), current.shape()) {
        (Shape::Record(fields), Shape::Record(_)) => {
            fields.is_empty() || fields.iter().any(|field| current.field(field.name()).is_some())
        }
        (Shape::Enum(old), Shape::Enum(new)) => {
            let names = new
                .iter()
                .flat_map(|one| one.aliases().iter().map(|alias| &**alias).chain([one.name()]));
            let names: hashbrown::HashSet<_> = names.collect();
            old.iter().any(|variant| names.contains(variant.name()))
        }
        (Shape::Record(_) | Shape::Enum(_), _) | (_, Shape::Record(_) | Shape::Enum(_)) => false,
        _ => true,
    }
}

/// The one of `holders` that `name` stands for, or an error that names them all.
///
/// The best fit wins, except against a type of the world that is meant as the saved one's successor:
/// it is related to it, and was registered or given the name on purpose.
pub(super) fn choose<'c, T>(
    kind: TypeKind,
    name: &str,
    saved: Option<&Schema>,
    holders: &[(&'c Candidate<T>, Familiarity)],
) -> Result<Option<&'c Candidate<T>>> {
    if holders.len() <= 1 {
        return Ok(holders.first().map(|holder| holder.0));
    }
    let exact = holders.iter().map(|holder| holder.0).find(|one| one.is_exactly(name, saved));
    let exact = exact.filter(|_| saved.is_some());
    let rank = |&(one, standing): &(&Candidate<T>, Familiarity)| {
        let fit = one.fit(name, saved);
        let is_own = standing > Familiarity::Linked;
        let is_meant = standing == Familiarity::Registered
            || one.claims(name)
            || exact.is_some_and(|exact| exact.claims(name));
        let is_successor =
            saved.is_none() || (is_meant && (fit >= Likeness::Related || one.transient));
        // Mere use settles a tie only between types that would both read the save as it is.
        let counts = fit >= Likeness::SameBytes || standing == Familiarity::Registered;
        let tiebreak = counts.then_some((standing, one.name == name));
        (is_own && fit == Likeness::Exact, is_own && is_successor, fit, tiebreak)
    };
    let ranks: Vec<_> = holders.iter().map(rank).collect();
    let best = ranks.iter().max();
    let mut winners = holders.iter().zip(&ranks).filter(|(_, rank)| Some(*rank) == best);
    let (Some((&(winner, _), _)), None) = (winners.next(), winners.next()) else {
        let mut paths: Vec<_> = holders.iter().map(|(one, _)| one.path).collect();
        paths.sort_unstable();
        return Err(kind.ambiguous(name, &paths));
    };
    if let (Some(exact), Some(saved), Some(schema)) = (exact, saved, &winner.schema)
        && !winner.transient
        && let Err(error) = Evolution::plan(saved, schema)
    {
        let remedy = error.help().unwrap_or("change the type");
        let help = format!(
            "{remedy}; or, to load `{}` and not `{}`, register it",
            exact.path, winner.path
        );
        return Err(error.with_help(help).into());
    }
    Ok(Some(winner))
}
