//! The library's structure: imports point down through the layers, and `unsafe` stays in few files.

use crate::source::{Mention, SourceFile, library};

/// The folders of `src/`, from the bottom up.
const LAYERS: [&str; 8] =
    ["base", "storage", "query", "world", "model", "system", "history", "files"];

/// The files that may name any layer: the exports, and the one that assembles `World`.
const ASSEMBLERS: [&str; 2] = ["lib.rs", "world/mod.rs"];

const MAX_UNSAFE_FILES: usize = 55;

fn layer_named(name: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| *layer == name)
}

/// What the assemblers import. Other files can reach those items through them.
struct Imports(Vec<Mention>);

impl Imports {
    fn of(files: &[SourceFile]) -> Self {
        let assemblers = files.iter().filter(|file| ASSEMBLERS.contains(&&*file.name));
        Self(assemblers.flat_map(SourceFile::mentions).collect())
    }

    /// The highest layer that a path gives access to. The crate's root is above them all.
    fn layer_of(&self, path: &[String]) -> usize {
        let Some(first) = path.first() else { return LAYERS.len() };
        let is_reached = |import: &&Mention| match path.split_last() {
            Some((last, module)) if last == "*" => import.alias.starts_with(module),
            _ => path.starts_with(&import.alias),
        };
        let origins = self.0.iter().filter(is_reached).filter_map(|import| import.path.first());
        // A derive comes from `sheaf_macros`, which is below every layer.
        let through_imports = origins.map(|origin| layer_named(origin).unwrap_or(0)).max();
        match (layer_named(first), through_imports) {
            (Some(own), imported) => own.max(imported.unwrap_or(0)),
            (None, Some(imported)) if first != "prelude" => imported,
            (None, _) => LAYERS.len(),
        }
    }

    /// The paths in `file` that lead to a higher layer than its own.
    fn upward(&self, file: &SourceFile) -> Vec<String> {
        let folder = file.name.split('/').next().unwrap();
        let own = layer_named(folder).unwrap_or_else(|| panic!("{} is in no layer", file.name));
        let mentions = file.mentions().into_iter();
        let upward = mentions.filter(|mention| self.layer_of(&mention.path) > own);
        upward.map(|mention| format!("{}: crate::{}", file.name, mention.path.join("::"))).collect()
    }
}

#[test]
fn imports_point_down() {
    let files = library();
    let imports = Imports::of(&files);
    let is_layered = |name: &str| name != "manual.rs" && !ASSEMBLERS.contains(&name);
    let layered = files.iter().filter(|file| is_layered(&file.name));
    let upward: Vec<_> = layered.flat_map(|file| imports.upward(file)).collect();
    assert!(upward.is_empty(), "move these down, or their users up: {upward:#?}");
}

#[test]
fn an_upward_import_is_found_in_every_spelling() {
    let file = |name: &str, text: &str| SourceFile { name: name.into(), text: text.into() };
    let imports = Imports::of(&[
        file(
            "lib.rs",
            "pub use system::{Schedule, Time as Clock}; pub use model::prefab;
             pub use base::Entity; pub use sheaf_macros::Data;
             pub mod prelude { pub use crate::Schedule; }",
        ),
        file("world/mod.rs", "use crate::history::Timeline; use crate::storage::Storage;"),
    ]);
    let count = |text: &str| imports.upward(&file("world/guard/rows.rs", text)).len();
    for text in [
        "use crate::system::Schedule;",
        "use crate::{base::Entity, model::{self as higher}};",
        "use {std::fmt, crate::files::Scene};",
        "use super::super::super::history::Snapshot;",
        "use self::super::{super::{super::model}};",
        "use super::super::Timeline;",
        "use crate::world::Timeline;",
        "use crate::world::*;",
        "use crate::Schedule;",
        "use crate::prefab::Prefab;",
        "use crate::prelude::Schedule;",
        "use crate::*;",
        "use crate as root;",
        "use ::sheaf_ecs::Clock;",
        "fn run(_: Option<&crate::Schedule>) {}",
        "fn run() { crate::base::make::<crate::model::Prefab>(); }",
        "macro_rules! run { () => { $crate::system::run() }; }",
        "mod tests { use super::super::super::super::model::Prefab; }",
    ] {
        assert_eq!(count(text), 1, "{text}");
    }
    for text in [
        "use crate::{Entity, base::Error, query::*, world::{Storage, World}};",
        "use super::{Guard, model};",
        "#[derive(crate::Data)] pub(crate) struct Row;",
        "mod tests { use super::super::super::model; }",
        "/// See [`Schedule`](crate::Schedule).\nfn run() {} // crate::system",
        "const HELP: &str = \"use crate::system::Schedule\";",
    ] {
        assert_eq!(count(text), 0, "{text}");
    }
}

#[test]
fn unsafe_code_stays_in_few_files() {
    let files = library().into_iter().filter(|file| file.has_keyword("unsafe"));
    let names: Vec<_> = files.map(|file| file.name).collect();
    assert!(names.contains(&"storage/lane.rs".to_owned()), "the search has missed a known file");
    assert!(names.len() <= MAX_UNSAFE_FILES, "{} files have `unsafe`: {names:#?}", names.len());
}
