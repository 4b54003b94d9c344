//! The path by which the user's crate reaches `sheaf-ecs`.

use std::path::Path;
use std::sync::LazyLock;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Attribute;

use crate::hygiene::as_generated;
use crate::options::parse_options;

const USUAL_NAME: &str = "sheaf_ecs";

/// The path in the item's `#[sheaf(crate = ..)]`, or else the name of the dependency.
pub fn path(attributes: &[Attribute]) -> syn::Result<TokenStream> {
    let mut given = None;
    parse_options(attributes, "sheaf", "`crate = path`", |option| {
        if option.path.is_ident("crate") {
            given = Some(syn::Path::parse_mod_style(option.value()?)?);
        }
        Ok(option.path.is_ident("crate"))
    })?;
    Ok(match (given, dependency_name()) {
        (Some(path), _) => as_generated(path.to_token_stream()),
        (None, Some(name)) => {
            let name = Ident::new_raw(name, Span::call_site());
            quote!(::#name)
        }
        // The library's root and prelude export this name, for crates that get it through another.
        (None, None) => quote!(__sheaf_ecs),
    })
}

/// Whether the macro is used in the library itself.
pub fn is_being_compiled() -> bool {
    std::env::var("CARGO_CRATE_NAME").is_ok_and(|name| name == USUAL_NAME)
}

/// The name under which the crate that is being compiled depends on the library.
///
/// The compiler's arguments state it, whichever table, workspace or build tool it came from. A
/// parser for manifests would know less, and would add several crates to every user's first build.
fn dependency_name() -> Option<&'static str> {
    static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let arguments = std::env::args_os().filter_map(|argument| argument.into_string().ok());
        arguments.map(contents).collect()
    });
    let arguments = ARGUMENTS.iter().flat_map(|text| text.lines());
    if is_being_compiled() {
        Some(USUAL_NAME)
    } else if arguments.clone().any(|argument| argument.starts_with("--extern")) {
        name_among(arguments)
    } else {
        // An editor runs macros outside the compiler, and on musl a macro sees no arguments.
        manifest_has_usual_name().then_some(USUAL_NAME)
    }
}

fn manifest_has_usual_name() -> bool {
    let Some(folder) = std::env::var_os("CARGO_MANIFEST_DIR") else { return true };
    let manifest = std::fs::read_to_string(Path::new(&folder).join("Cargo.toml"));
    manifest.map_or(true, |text| text.lines().any(has_usual_key))
}

/// Whether the key or the heading on this line of a manifest has the library's own name in it.
fn has_usual_key(line: &str) -> bool {
    line.split(['=', '#']).next().is_some_and(|key| key.replace('-', "_").contains(USUAL_NAME))
}

/// The argument itself, or for `@file` the arguments in that file, one on each line.
fn contents(argument: String) -> String {
    let listed = argument.strip_prefix('@').and_then(|file| std::fs::read_to_string(file).ok());
    listed.unwrap_or(argument)
}

/// Finds `name=folder/libsheaf_ecs-hash.rlib`. Of several versions, it chooses only the usual name.
fn name_among<'a>(arguments: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let names = arguments.filter_map(|argument| {
        let (name, file) = argument.trim_start_matches("--extern=").split_once('=')?;
        let library = Path::new(file).file_stem()?.to_str()?.split('-').next()?;
        // Modifiers such as `priv:` may come before the name.
        name.rsplit(':').next().filter(|_| library == "libsheaf_ecs")
    });
    match names.collect::<Vec<_>>()[..] {
        [only] => Some(only),
        ref several => several.contains(&USUAL_NAME).then_some(USUAL_NAME),
    }
}

#[cfg(test)]
mod tests {
    fn name_in(command: &str) -> Option<&str> {
        super::name_among(command.split(' '))
    }

    #[test]
    fn the_name_is_that_of_the_one_dependency_on_the_library() {
        assert_eq!(name_in("-C opt-level=3 --extern ecs=deps/libsheaf_ecs-1f.rlib"), Some("ecs"));
        assert_eq!(name_in("--extern=priv:ecs=libsheaf_ecs.rmeta"), Some("ecs"));
        assert_eq!(name_in("--extern extras=deps/libsheaf_ecs_extras-1f.rlib"), None);
        assert_eq!(name_in("--extern a=libsheaf_ecs-1.rlib --extern b=libsheaf_ecs-2.rlib"), None);
    }

    #[test]
    fn a_manifest_has_the_usual_name_only_in_a_key() {
        assert!(super::has_usual_key("sheaf-ecs.workspace = true"));
        assert!(super::has_usual_key("[dev-dependencies.sheaf-ecs]"));
        assert!(!super::has_usual_key("ecs = { package = \"sheaf-ecs\" }"));
    }
}
