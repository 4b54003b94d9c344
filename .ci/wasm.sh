#!/usr/bin/env bash
# Builds the library for WebAssembly, and compares a simulation under Node.js with the native one.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

target=wasm32-unknown-unknown
output=$PWD/target/wasm
native=${CARGO_TARGET_DIR:-target}/debug/sheaf-portable
build_programs

export CARGO_TARGET_DIR=$output CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 RUSTFLAGS='-D warnings'
command -v node >/dev/null || step install_packages nodejs
[ -d "$(rustc --print target-libdir --target $target)" ] ||
    step rustup target add $target ||
    use_complete_rust ||
    fail "neither rustup nor micromamba could install the target $target; add it to this Rust"

# The simulation below covers the feature `scene`.
for features in '' save; do
    step cargo check --locked --package sheaf-ecs --target $target --no-default-features \
        --features "$features"
done
step cargo build --locked --package sheaf-portable --target $target

printf '\n==> the simulation, native and under Node.js\n'
"$native" | tee "$output/native.txt"
node -e '
    const code = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
    const text = (start, length) => Buffer.from(program.memory.buffer, start, length).toString();
    const print = (start, length) => console.log(text(start, length));
    const program = new WebAssembly.Instance(code, { console: { print } }).exports;
    process.exitCode = program.main(0, 0);
' "$output/$target/debug/sheaf-portable.wasm" | diff "$output/native.txt" - ||
    fail 'the simulation goes differently on WebAssembly'
echo 'WebAssembly gives the same.'
