#!/usr/bin/env bash
# Packages the workspace, and then uses it as a newcomer would: the command from the packages, and the
# README's example from git.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# A new target folder each time, since Cargo assumes that a packaged version never changes.
export CARGO_TARGET_DIR=$scratch/target CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
version=$(sed -En 's/^version = "(.*)"$/\1/p' Cargo.toml)

# A repository of the files as they are now, so that uncommitted changes are checked too.
repository=$scratch/repository
git init --quiet "$repository"
git ls-files -z --cached --others --exclude-standard |
    tar --create --null --ignore-failed-read --files-from - | tar --extract --directory "$repository"
cd "$repository"
git add --all
git -c user.name=check -c user.email=check@example.invalid -c commit.gpgsign=false \
    commit --quiet --message 'The working tree'

# Installing the command below builds all of its packages, so Cargo need not build each.
step cargo package --workspace --no-verify

mkdir -p "$scratch/packaged/.cargo"
cd "$scratch/packaged"
for crate in sheaf-macros sheaf-ecs sheaf-arrow sheaf-inspector sheaf-net sheaf-cli; do
    tar --extract --gzip --file "$CARGO_TARGET_DIR/package/$crate-$version.crate"
    folder=$crate-$version
    for file in LICENSE-APACHE LICENSE-MIT "$(sed -En 's/^readme = "(.*)"$/\1/p' "$folder/Cargo.toml")"; do
        [[ -f $folder/$file && -s $folder/$file ]] || fail "the package $crate lacks ${file:-a readme}"
    done
    # This reaches what no build below does: other features, examples and doctests.
    if grep -rnE --include='*.rs' '(include_(str|bytes)!|CARGO_MANIFEST_DIR).*\.\./\.\./' "$folder"; then
        fail "the package $crate reads a file two folders up, which may lie outside it"
    fi
    [ $crate = sheaf-cli ] || echo "patch.crates-io.$crate.path = '$PWD/$folder'" >>.cargo/config.toml
done
step cargo install --debug --root installed --path "sheaf-cli-$version"
step installed/bin/sheaf check "$checkout/examples/scenes/level.toml"

cargo new --quiet --vcs none "$scratch/from-git"
cd "$scratch/from-git"
step cargo add sheaf-ecs --git "file://$repository"
awk '/^```rust/ { inside = 1; next } inside && /^```/ { exit } inside' "$checkout/README.md" >src/main.rs
step cargo run
