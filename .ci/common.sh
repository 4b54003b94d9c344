# What the checks share. Sourcing it moves to the root of the checkout.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

step() {
    printf '\n==> %s\n' "$*"
    "$@"
}

fail() {
    echo "error: $*" >&2
    exit 1
}

install_packages() {
    local as_root=()
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@"
}

# The manifests' `rust-version`, with all three numbers.
minimum_rust() {
    sed -En 's/^rust-version = "(.*)"$/\1/p' Cargo.toml | sed -E 's/^[0-9]+\.[0-9]+$/&.0/'
}

# Puts first on PATH the program $1, from a toolchain named $2 that is made of the conda-forge packages
# that follow.
use_conda_program() {
    local program=$1 prefix=$PWD/target/toolchains/$2
    shift 2
    if [ ! -x "$prefix/bin/$program" ]; then
        command -v micromamba >/dev/null || return
        step micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" ||
            return
    fi
    export PATH=$prefix/bin:$PATH
}

# Puts first on PATH a Rust with the parts that rustup could not add: the standard library's source, and
# the target for WebAssembly. conda-forge has both for this version.
use_complete_rust() {
    local version=1.96
    use_conda_program rustc "conda-$version" {rust,rust-src,rust-std-wasm32-unknown-unknown}"=$version"
}

# Makes sure that the Rust on PATH has the standard library's source, for `-Zbuild-std`.
use_rust_source() {
    [ -d "$(rustc --print sysroot)/lib/rustlib/src/rust/library" ] ||
        step rustup component add rust-src ||
        use_complete_rust ||
        fail "neither rustup nor micromamba could install rust-src; add it to this Rust"
}

# Builds the workspace's programs. Naming an example gives them the features of the tests, whose build of
# the library they then share.
build_programs() {
    step cargo build --locked --workspace --all-features --bins --example browser_host --example readers_sample
}
