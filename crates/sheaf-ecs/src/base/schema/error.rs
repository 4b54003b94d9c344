//! What is wrong with a value, a path, a schema or some bytes, and where.

use std::fmt::{self, Display};

/// A value, a path, a schema or encoded bytes that do not fit. It arrives as
/// [`Error::Data`](crate::Error::Data).
#[derive(Clone, Debug)]
pub struct DataError(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: DataErrorKind,
    subject: String,
    path: String,
    problem: String,
    help: Option<String>,
}

/// The sort of fault that a [`DataError`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataErrorKind {
    /// The text is not a field path.
    BadPath,
    /// The type has no such field.
    UnknownField,
    /// The enum has no such variant.
    UnknownVariant,
    /// A path leads through `None`, past the end of a list or to a key that is absent.
    Absent,
    /// The value is of another type than the one expected.
    WrongType,
    /// The number does not fit its type or its field's range.
    OutOfRange,
    /// A field or a key is given twice.
    Duplicate,
    /// The schema contradicts itself.
    BadSchema,
    /// The bytes are cut short or are not a value.
    Corrupt,
    /// The data is nested too deeply or expands too far.
    LimitExceeded,
    /// The data was written by a later version of its type.
    NewerVersion,
    /// The type changed in a way that needs a migration.
    Incompatible,
    /// A migration function or a serde implementation gave an error.
    Custom,
}

impl DataError {
    /// The sort of fault.
    pub fn kind(&self) -> DataErrorKind {
        self.0.kind
    }

    /// The field path at which the fault lies; empty for the value as a whole.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// What is wrong, without the place and the remedy.
    pub fn problem(&self) -> &str {
        &self.0.problem
    }

    /// The remedy, if one is known.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    #[cold]
    pub(crate) fn new(kind: DataErrorKind, problem: impl Display) -> Self {
        let problem = problem.to_string();
        let details =
            Details { kind, subject: String::new(), path: String::new(), problem, help: None };
        Self(Box::new(details))
    }

    #[cold]
    pub(crate) fn corrupt(problem: impl Display) -> Self {
        Self::new(DataErrorKind::Corrupt, problem)
            .with_help("the data is damaged; use an intact copy")
    }

    #[cold]
    pub(super) fn keys_collide() -> Self {
        let problem = "replacing entities would make two keys of a set or a map equal";
        Self::new(DataErrorKind::Duplicate, problem)
            .with_help("remove one of the two entries first")
    }

    /// `name` is not among the `known` fields or variants of `owner`.
    #[cold]
    pub(crate) fn unknown<'a>(
        kind: DataErrorKind,
        name: &str,
        owner: impl Display,
        known: impl Iterator<Item = &'a str>,
    ) -> Self {
        const LISTED: usize = 12;
        let noun = if kind == DataErrorKind::UnknownVariant { "variant" } else { "field" };
        let known: Vec<_> = known.collect();
        let help = match closest(name, &known) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if known.is_empty() => format!("it has no {noun}s"),
            None if known.len() <= LISTED => format!("its {noun}s are `{}`", known.join("`, `")),
            None => format!("its {noun}s include `{}`", known[..LISTED].join("`, `")),
        };
        Self::new(kind, format_args!("unknown {noun} `{name}` in {owner}")).with_help(help)
    }

    pub(crate) fn with_help(mut self, help: impl Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    /// Puts `outer` in front of the path, as the error travels outwards.
    pub(crate) fn within(mut self, outer: impl Display) -> Self {
        self.0.path = join(&outer.to_string(), &self.0.path);
        self
    }

    /// Names the type that the path starts from.
    pub(crate) fn about(mut self, subject: &str) -> Self {
        self.0.subject = subject.to_owned();
        self
    }
}

impl Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { subject, path, problem, help, .. } = &*self.0;
        let place = join(subject, path);
        // A problem such as "unknown field in `Beacon`" has named its place already.
        if !place.is_empty() && !problem.contains(&format!("`{place}`")) {
            write!(f, "`{place}`: ")?;
        }
        f.write_str(problem)?;
        help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl std::error::Error for DataError {}

/// Appends one field path to another.
pub(super) fn join(outer: &str, inner: &str) -> String {
    let dot = if outer.is_empty() || inner.is_empty() || inner.starts_with('[') { "" } else { "." };
    format!("{outer}{dot}{inner}")
}

/// The candidate that is `name` with a prefix such as `sheaf::`, or else that it is most likely a
/// misspelling of.
pub(crate) fn closest<'a>(name: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let is_prefixed = |one: &&&str| one.strip_suffix(name).is_some_and(|rest| rest.ends_with("::"));
    if let Some(found) = candidates.iter().find(is_prefixed) {
        return Some(found);
    }
    let fold = |text: &str| text.to_lowercase().chars().take(64).collect::<String>();
    let name = fold(name);
    let length = name.chars().count();
    let bound = (length.div_ceil(3) + 1).min(length);
    let edits = candidates.iter().filter_map(|&candidate| {
        let folded = fold(candidate);
        // Most candidates are ruled out by their length, which costs far less than the distance.
        let may_be_near = folded.chars().count().abs_diff(length) < bound;
        may_be_near.then(|| (strsim::osa_distance(&name, &folded), candidate))
    });
    edits.filter(|(edits, _)| *edits < bound).min_by_key(|(edits, _)| *edits).map(|found| found.1)
}
