#!/usr/bin/env bash
# Checks the workspace with exactly the Rust that its manifests and its manual name.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

version=$(minimum_rust)
for page in README.md docs/compatibility.md; do
    grep -qF "Rust ${version%.0}" "$page" || fail "$page does not name Rust ${version%.0}"
done

is_current() { [[ $(rustc --version) == "rustc $version "* ]]; }

if is_current; then
    # Clippy compiles all that `cargo check` would, and its results may be there already.
    step cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
    exit
fi

if rustup run "$version" rustc --version || rustup toolchain install --profile minimal "$version"; then
    PATH=$(dirname "$(rustup which --toolchain "$version" rustc)"):$PATH
else
    use_conda_program rustc "$version" "rust=$version" || true
fi
is_current || fail "neither rustup nor micromamba could install Rust $version; put it on PATH"

step rustc --version
step cargo check --locked --workspace --all-features
