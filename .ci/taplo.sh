#!/usr/bin/env bash
# Checks that Taplo, which TOML editors validate with, accepts the same scenes as the library.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

command -v taplo >/dev/null ||
    use_conda_program taplo taplo taplo ||
    fail 'micromamba could not install Taplo; put it on PATH'
# Naming the workspace gives the test the features of the full run, whose build it then shares.
step cargo test --locked --workspace --all-features --test scenes -- --ignored taplo_and_the_reader_agree
