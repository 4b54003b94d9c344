//! The manual's upkeep: its links lead somewhere, and no page is left out of the index or the tests.

use std::fs;
use std::path::{Path, PathBuf};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{path:?}: {error}"))
}

/// The file name of each page in `docs/`.
fn pages() -> Vec<String> {
    let entries = fs::read_dir(in_repository("docs")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(".md")).collect()
}

/// The lines that are outside code blocks.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("\n```").step_by(2).flat_map(str::lines)
}

/// The targets of the links and images that stay in the repository.
fn links(page: &str) -> impl Iterator<Item = &str> {
    let targets = prose(page).flat_map(|line| {
        [("](", ')'), ("src=\"", '"')].into_iter().flat_map(|(open, close)| {
            line.split(open).skip(1).filter_map(move |rest| rest.split(close).next())
        })
    });
    targets.filter(|target| !target.contains("://"))
}

/// The anchor that GitHub gives each heading.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    prose(page).filter(|line| line.starts_with('#')).map(|heading| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
    })
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let docs = pages().into_iter().map(|name| format!("docs/{name}"));
    let mut broken = Vec::new();
    for name in docs.chain(["README.md".into(), "benchmarks/README.md".into()]) {
        let path = in_repository(&name);
        for link in links(&read(&path)) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = || anchors(&read(&target)).any(|heading| heading == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{name}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "these links lead nowhere: {broken:#?}");
}

#[test]
fn the_index_lists_every_page() {
    let index = read(&in_repository("docs/README.md"));
    for name in pages().iter().filter(|name| *name != "README.md") {
        assert!(links(&index).any(|link| link == name), "add {name} to docs/README.md");
    }
}

#[test]
fn every_block_of_rust_is_compiled() {
    // A page that needs another crate is compiled by that crate, as its readme.
    let lists = [
        "crates/sheaf-ecs/src/manual.rs",
        "crates/sheaf-arrow/Cargo.toml",
        "crates/sheaf-inspector/Cargo.toml",
        "crates/sheaf-net/Cargo.toml",
    ];
    let listed = lists.map(|list| read(&in_repository(list))).concat();
    for name in pages() {
        let page = read(&in_repository("docs").join(&name));
        for fence in page.lines().filter(|line| line.starts_with("```rust")) {
            assert!(!fence.contains("ignore"), "{name} has a block that is not compiled");
            assert!(listed.contains(&format!("docs/{name}\"")), "add {name} to src/manual.rs");
        }
    }
}
