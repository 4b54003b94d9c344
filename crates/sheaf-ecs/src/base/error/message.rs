//! Declaring errors together with their messages, and the remedies that depend on a kind of type.

use std::path::Path;

use super::TypeKind;

/// Declares an enum of errors and its `Display`.
///
/// Each variant is followed by the arguments of `write!`, which can name its fields. Of several
/// messages, the first whose `if let` matches is shown. A variant that `wraps` another error shows
/// the message of that error.
macro_rules! errors {
    (
        $(#[$about:meta])*
        pub enum $name:ident {$(
            $(#[doc = $doc:literal])+ $(#[cfg($gate:meta)])?
            $variant:ident $({ $($(#[$hidden:meta])? $field:ident: $ty:ty),* $(,)? })?
            $($(if let $case:pat = $tested:expr)? => $text:literal $(, $part:expr)*;)+
        )*}
        $(wraps {$(
            $(#[doc = $wrapper_doc:literal])+ $(#[cfg($wrapper_gate:meta)])?
            $wrapper:ident($wrapped:ty),
        )*})?
    ) => {
        $(#[$about])*
        #[derive(Debug)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each variant's description covers its fields")]
        pub enum $name {
            $(
                $(#[doc = $doc])+ $(#[cfg($gate)])?
                #[non_exhaustive]
                $variant $({ $($(#[$hidden])? $field: $ty),* })?,
            )*
            $($($(#[doc = $wrapper_doc])+ $(#[cfg($wrapper_gate)])? $wrapper($wrapped),)*)?
        }

        impl std::fmt::Display for $name {
            #[allow(clippy::needless_return, reason = "only the last message could do without")]
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self {
                    $($(#[cfg($gate)])? Self::$variant $({ $($field),* })? => {$(
                        $(if let $case = $tested)? { return write!(f, $text $(, $part)*); }
                    )+})*
                    $($($(#[cfg($wrapper_gate)])? Self::$wrapper(error) => write!(f, "{error}"),)*)?
                }
            }
        }
    };
}
pub(super) use errors;

pub(super) fn clone_remedies(kind: TypeKind) -> String {
    let derive = "derive `Clone` (for a generic type, also add the option `clone`)";
    match kind {
        TypeKind::Relation => derive.to_owned(),
        TypeKind::Event | TypeKind::Local => format!(
            "derive `Clone` and `{}`, or call `register_clone`; to leave it out, mark it \
             `#[{kind}(transient)]` or call `register_transient`",
            if kind == TypeKind::Event { "Event" } else { "Local" }
        ),
        _ => format!("{derive}, or leave it out with `#[{kind}(transient)]`"),
    }
}

pub(super) fn meant(suggestion: Option<&str>) -> String {
    match suggestion {
        Some(name) => format!("did you mean `{name}`?"),
        None => "register its type first; `register_all` does so for every derived type".to_owned(),
    }
}

pub(super) fn data_remedies(kind: TypeKind) -> String {
    let or_transient = format!("or leave it out with `#[{kind}(transient)]`");
    let or_unchecked = format!(
        "to roll it back unchecked, add `#[{kind}(no_checksum)]`, and save or feed the world without it"
    );
    match kind {
        TypeKind::Relation => {
            format!(
                "derive `Data` for it, or keep the target in a `transient` component; {or_unchecked}"
            )
        }
        TypeKind::Event | TypeKind::Local => format!(
            "derive `Data` and `{}` for it, {or_transient}; for a generic or foreign type, \
             call `register_data` or `register_transient`",
            if kind == TypeKind::Event { "Event" } else { "Local" }
        ),
        _ => format!(
            "derive `Data` for it (if it is generic, also add `#[{kind}(data)]`), {or_transient}; \
             {or_unchecked}"
        ),
    }
}

/// What a message about a file's bytes begins with, if they were read from a path.
pub(super) fn cannot_read(path: &Option<Box<Path>>) -> String {
    path.as_ref().map_or(String::new(), |path| format!("cannot read `{}`: ", path.display()))
}

/// What kept staging commands.
pub(super) fn culprits(observers: &[Box<str>]) -> String {
    if observers.is_empty() { "queued closures".to_owned() } else { observers.join(", ") }
}
