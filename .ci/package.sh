#!/usr/bin/env bash
# Packages the workspace, and then uses each published crate as a newcomer would: from its package, and
# from a git URL.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# A new target folder each time, since Cargo assumes that a packaged version never changes.
export CARGO_TARGET_DIR=$scratch/target CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
version=$(sed -En 's/^version = "(.*)"$/\1/p' Cargo.toml)

# The first Rust example of the page $1 as a program, with the lines that rustdoc hides.
first_example() {
    local code
    code=$(awk '/^```rust/ { inside = 1; next } inside && /^```/ { exit } inside' "$1" | sed -E 's/^ *#( |$)//')
    [ -n "$code" ] || fail "$1 has no example"
    if [[ $code == *'fn main()'* ]]; then
        echo "$code"
    else
        printf 'fn main() {\nlet example = || {\n%s\n};\n_ = example();\n}\n' "$code"
    fi
}

# Makes a project in the folder $1 and moves there. It has the first example of the crate $2's readme.
new_project() {
    cargo new --quiet --vcs none "$1"
    cd "$1"
    first_example "$(readme_of "$2")" >src/main.rs
}

readme_of() {
    local folder=$scratch/packaged/$1-$version
    echo "$folder/$(sed -En 's/^readme = "(.*)"$/\1/p' "$folder/Cargo.toml")"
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

# Every package is compiled below, so Cargo need not build each.
step cargo package --workspace --no-verify

mkdir -p "$scratch/packaged/.cargo"
cd "$scratch/packaged"
for crate in sheaf-macros sheaf-ecs sheaf-arrow sheaf-inspector sheaf-net sheaf-cli; do
    tar --extract --gzip --file "$CARGO_TARGET_DIR/package/$crate-$version.crate"
    folder=$crate-$version
    for file in "$folder"/LICENSE-{APACHE,MIT} "$(readme_of $crate)"; do
        [[ -f $file && -s $file ]] || fail "the package $crate lacks a licence or its readme: $file"
    done
    # This reaches what no build below does: other features, examples and doctests.
    if grep -rnE --include='*.rs' '(include_(str|bytes)!|CARGO_MANIFEST_DIR).*\.\./\.\./' "$folder"; then
        fail "the package $crate reads a file two folders up, which may lie outside it"
    fi
    [ $crate = sheaf-cli ] || echo "patch.crates-io.$crate.path = '$PWD/$folder'" >>.cargo/config.toml
done
step cargo install --debug --root installed --path "sheaf-cli-$version"
step installed/bin/sheaf check "$checkout/examples/scenes/level.toml"

url=file://$repository
new_project "$scratch/from-git" sheaf-ecs
step cargo add sheaf-ecs --git "$url"
step cargo run
step cargo install --debug --root installed sheaf-cli --git "$url"
step installed/bin/sheaf check "$checkout/examples/scenes/level.toml"

# Each of these is alone in its project, where no other crate turns on a feature that it forgot to ask for.
for crate in sheaf-arrow sheaf-inspector sheaf-net; do
    new_project "$scratch/packaged/uses-$crate" $crate
    for dependency in sheaf-ecs $crate; do
        step cargo add "$dependency" --path "../$dependency-$version"
    done
    step cargo check

    new_project "$scratch/git-$crate" $crate
    step cargo add sheaf-ecs $crate --git "$url"
    step cargo check
done
