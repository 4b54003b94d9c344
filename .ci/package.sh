#!/usr/bin/env bash
# Packages the workspace, and then uses it as a newcomer would: from the packages, and from git.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# A new target folder each time, since Cargo assumes that a packaged version never changes.
export CARGO_TARGET_DIR=$scratch/target CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
version=$(sed -En 's/^version = "(.*)"$/\1/p' Cargo.toml)

# Runs the README's first example in a new project named $1, after the command that adds Sheaf.
run_readme() (
    cargo new --quiet --vcs none "$1"
    cd "$1"
    step "${@:2}"
    awk '/^```rust/ { inside = 1; next } inside && /^```/ { exit } inside' "$checkout/README.md" >src/main.rs
    step cargo run
)

# Installs the command under $1, from where the other arguments say, and checks a scene with it.
run_command() {
    step cargo install --debug --root "$@"
    step "$1/bin/sheaf" check "$checkout/examples/scenes/level.toml"
}

# A repository of the files as they are now, so that uncommitted changes are checked too.
repository=$scratch/repository
git init --quiet "$repository"
git ls-files -z --cached --others --exclude-standard |
    tar --create --null --ignore-failed-read --files-from - | tar --extract --directory "$repository"
cd "$repository"
git add --all
git -c user.name=check -c user.email=check@example.invalid -c commit.gpgsign=false \
    commit --quiet --message 'The working tree'

step cargo package --workspace

mkdir -p "$scratch/packaged/.cargo"
cd "$scratch/packaged"
for crate in sheaf-macros sheaf-ecs sheaf-inspector sheaf-cli; do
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
# `cargo add` would look the version up in the registry, whatever is patched.
run_readme from-packages sed -i "\$a sheaf-ecs = '$version'" Cargo.toml
run_command "$scratch/packaged/installed" --path "sheaf-cli-$version"

cd "$scratch"
run_readme from-git cargo add sheaf-ecs --git "file://$repository"
# Without the workspace's settings for redb, the build of it above serves here too.
run_command "$scratch/installed" --git "file://$repository" sheaf-cli \
    --config profile.dev.package.redb.opt-level=0 --config profile.dev.package.redb.debug-assertions=true
