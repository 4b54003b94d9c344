//! The README's first command, in a new checkout.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::{Digest, Trial};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Runs the first `cargo run` of the README at this git revision. Downloads are not measured.
pub fn first_run(revision: &str) -> Trial {
    let checkout = TempDir::new().expect("a temporary folder can be made");
    run(checkout.path(), &["git", "clone", "--quiet", "--no-checkout", REPOSITORY, "."]);
    run(checkout.path(), &["git", "checkout", "--quiet", revision]);
    run(checkout.path(), &["cargo", "fetch"]);
    let readme = fs::read_to_string(checkout.path().join("README.md")).expect("there is a README");
    Trial::new(
        checkout,
        move |checkout| {
            let line = readme.lines().find(|line| line.starts_with("cargo run"));
            let words = line.expect("the README has a command").split_whitespace();
            let command: Vec<_> = words.take_while(|word| *word != "#").collect();
            run(checkout.path(), &command);
        },
        |checkout| Digest::default().and(checkout.path().join("swarm.png").exists().into()),
    )
}

fn run(checkout: &Path, command: &[&str]) {
    let output = Command::new(command[0])
        .args(&command[1..])
        .current_dir(checkout)
        .env("CARGO_TARGET_DIR", checkout.join("target"))
        .env("CARGO_BUILD_BUILD_DIR", checkout.join("target"))
        // An empty wrapper turns off any compiler cache.
        .env("RUSTC_WRAPPER", "")
        .output()
        .expect("git and cargo are installed");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "`{}` failed:\n{errors}", command.join(" "));
}
