//! Building a one-file program and its dependencies from nothing.

use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::{Digest, Trial};

/// Runs `cargo build` on `source` in a new project. `dependency` is its one manifest line.
///
/// Downloads are not measured. The digest is of what the program prints.
pub fn cold_build(dependency: &str, source: &str) -> Trial {
    let project = TempDir::new().expect("a temporary folder can be made");
    let manifest = format!(
        "[package]\nname = 'program'\nedition = '2024'\n\
         [[bin]]\nname = 'program'\npath = 'main.rs'\n\
         [workspace]\n[dependencies]\n{dependency}\n"
    );
    for (name, text) in [("Cargo.toml", manifest.as_str()), ("main.rs", source)] {
        fs::write(project.path().join(name), text).expect("the temporary folder is writable");
    }
    Trial::with_prepare(
        project,
        |project| {
            cargo(project, &["fetch"]);
            cargo(project, &["clean"]);
        },
        |project| drop(cargo(project, &["build", "--offline"])),
        |project| {
            let mut digest = Digest::default();
            digest.add(cargo(project, &["run", "--offline"]).into_iter().map(u64::from));
            digest
        },
    )
}

fn cargo(project: &TempDir, arguments: &[&str]) -> Vec<u8> {
    let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(arguments)
        .current_dir(project)
        .env("CARGO_TARGET_DIR", project.path().join("target"))
        .env("CARGO_BUILD_BUILD_DIR", project.path().join("target"))
        // Cargo does this for a dependency from a registry, but not for one given by its path.
        .env("CARGO_INCREMENTAL", "0")
        // An empty wrapper turns off any compiler cache.
        .env("RUSTC_WRAPPER", "")
        .output()
        .expect("cargo is installed");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "`cargo {}` failed:\n{errors}", arguments[0]);
    output.stdout
}
