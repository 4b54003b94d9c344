#!/usr/bin/env bash
# Builds the benchmarks under each profile, then runs them and publishes the results.
# `./publish.sh build` only builds. Any other arguments go to the run under the release profile.
set -e
cd "$(dirname "$0")"
# Fat LTO optimises all that it links, so the other profiles get only the cases and peers they run.
narrow=(--no-default-features --features main-peers)

# The LTO build uses one core for most of its time, so the others go beside it.
cargo build --profile lto "${narrow[@]}" &
cargo build --release
cargo build "${narrow[@]}"
wait $!
[ "$1" = build ] && exit

cargo run --release -- --publish "$@"
cargo run --profile lto "${narrow[@]}" -- --publish
cargo run "${narrow[@]}" -- --publish
