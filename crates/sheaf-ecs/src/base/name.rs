//! The stable names of types, as errors show them.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// The stable name of a type. Making or cloning one does not allocate.
///
/// It is the type's identifier, or its `name` option, followed by its arguments if it is generic.
#[derive(Clone)]
pub struct TypeName(NameSource);

#[derive(Clone)]
enum NameSource {
    Type(&'static Naming),
    Text(Arc<str>),
}

/// What a Rust type's stable name is worked out from.
pub(crate) struct Naming {
    pub(crate) given: Option<&'static str>,
    pub(crate) path: fn() -> &'static str,
    /// A stable name that takes the place of the Rust type's arguments.
    pub(crate) argument: Option<fn() -> TypeName>,
}

impl Naming {
    pub(crate) const fn new(given: Option<&'static str>, path: fn() -> &'static str) -> Self {
        Self { given, path, argument: None }
    }

    /// The stable name. Only that of a generic type has to be put together.
    pub(crate) fn name(&self) -> Cow<'static, str> {
        if let (Some(given), Some(argument)) = (self.given, self.argument) {
            return format!("{given}<{}>", argument()).into();
        }
        let path = (self.path)();
        match (self.given, &path[arguments_start(path)..]) {
            (None, _) => Short(path).text(),
            (Some(given), "") => given.into(),
            (Some(given), arguments) => format!("{given}{}", Short(arguments)).into(),
        }
    }
}

impl TypeName {
    #[inline]
    pub(crate) const fn of(naming: &'static Naming) -> Self {
        Self(NameSource::Type(naming))
    }

    pub(crate) fn text(text: Arc<str>) -> Self {
        Self(NameSource::Text(text))
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            NameSource::Text(text) => f.write_str(text),
            NameSource::Type(naming) => f.write_str(&naming.name()),
        }
    }
}

/// Compares the names, so two types that share one are equal.
impl PartialEq for TypeName {
    fn eq(&self, other: &Self) -> bool {
        *self == *other.to_string()
    }
}

impl Eq for TypeName {}

impl PartialEq<str> for TypeName {
    fn eq(&self, other: &str) -> bool {
        let name = self.to_string();
        name == other
    }
}

impl PartialEq<&str> for TypeName {
    fn eq(&self, other: &&str) -> bool {
        *self == **other
    }
}

impl fmt::Debug for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{self}`")
    }
}

/// Where the generic arguments of the last segment of `path` begin; its end if it has none.
fn arguments_start(path: &str) -> usize {
    let mut depth = 0;
    for (position, byte) in path.bytes().enumerate().rev() {
        match byte {
            b'>' if !path[..position].ends_with('-') => depth += 1,
            b'<' if depth == 1 => return position,
            b'<' => depth -= 1,
            _ if depth == 0 => break,
            _ => {}
        }
    }
    path.len()
}

/// Shows a type path without its modules: `a::Pair<b::X, c::Y>` as `Pair<X, Y>`.
pub(crate) struct Short<'a>(pub(crate) &'a str);

impl<'a> Short<'a> {
    fn text(&self) -> Cow<'a, str> {
        if self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':')) {
            let last_colon = self.0.bytes().rposition(|byte| byte == b':');
            return self.0[last_colon.map_or(0, |colon| colon + 1)..].into();
        }
        let mut shown = String::new();
        for segment in self.0.split("::") {
            // What came before `::` was a module, a function or a type with its arguments.
            shown.truncate(arguments_start(&shown));
            let qualifier = |c: char| c.is_alphanumeric() || "_{}#".contains(c);
            shown.truncate(shown.trim_end_matches(qualifier).len());
            shown.push_str(segment);
        }
        shown.into()
    }
}

impl fmt::Display for Short<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}
