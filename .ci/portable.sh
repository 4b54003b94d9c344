#!/usr/bin/env bash
# Builds the portable simulations for the platform that $1 names, `wasm` or `arm`, and compares their
# checksums, saves and deltas with those of the native build.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

# Whether Rust has the target, or rustup can add it.
has_target() {
    [ -d "$(rustc --print target-libdir --target "$target")" ] || step rustup target add "$target"
}

build_for_wasm() {
    target=wasm32-unknown-unknown
    command -v node >/dev/null || step install_packages nodejs
    has_target || use_complete_rust ||
        fail "neither rustup nor micromamba could install the target $target; add it to this Rust"

    # The simulations cover the features `random`, `scene` and `space`.
    for features in '' save; do
        step cargo check --locked --package sheaf-ecs --target $target --no-default-features \
            --features "$features"
    done
    step cargo build --locked --package sheaf-portable --target $target
}

run_on_wasm() {
    node -e '
        const code = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
        const text = (start, length) => Buffer.from(program.memory.buffer, start, length).toString();
        const print = (start, length) => console.log(text(start, length));
        const program = new WebAssembly.Instance(code, { console: { print } }).exports;
        process.exitCode = program.main(0, 0);
    ' "$output/$target/debug/sheaf-portable.wasm"
}

build_for_arm() {
    target=aarch64-unknown-linux-gnu
    local linker=aarch64-linux-gnu-gcc options=()
    { command -v qemu-aarch64 && command -v $linker; } >/dev/null ||
        step install_packages qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    if ! has_target; then
        use_rust_source
        export RUSTC_BOOTSTRAP=1
        options=(-Zbuild-std)
    fi
    step cargo build --locked --package sheaf-portable --features sheaf-ecs/parallel --target $target \
        --config "target.$target.linker='$linker'" "${options[@]}"
}

run_on_arm() {
    qemu-aarch64 -L /usr/aarch64-linux-gnu "$output/$target/debug/sheaf-portable"
}

platform=${1:-}
[[ $platform =~ ^(wasm|arm)$ ]] || fail 'name a platform: wasm or arm'
output=$PWD/target/portable
native=${CARGO_TARGET_DIR:-target}/debug/sheaf-portable
build_programs

export CARGO_TARGET_DIR=$output CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 RUSTFLAGS='-D warnings'
"build_for_$platform"

printf '\n==> the simulations, native and on %s\n' "$target"
"$native" | tee "$output/native.txt"
"run_on_$platform" | diff "$output/native.txt" - || fail "the simulations go differently on $target"
echo "$target gives the same."
