#!/bin/sh
# Runs the loop cases with every contender built for x86-64-v3.
set -e
cd "$(dirname "$0")"
export RUSTFLAGS="-C target-cpu=x86-64-v3"
# A folder of its own, so that switching between the two builds recompiles nothing.
exec cargo run --release --target-dir "${CARGO_TARGET_DIR:-target}/v3" \
    --no-default-features --features main-peers -- "$@"
