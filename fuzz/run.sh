#!/usr/bin/env bash
# Runs fuzz targets under AddressSanitizer, one after another. See docs/testing.md.
set -euo pipefail
cd "$(dirname "$0")/.."

usage() {
    echo 'usage: fuzz/run.sh [load] [delta] [scene] [query] [from_client] [from_server] [datagram] [SECONDS]'
    echo 'Runs each target for SECONDS. The default is all of them, for 60 seconds each.'
}

targets=() seconds=60
for argument in "$@"; do
    if [[ $argument =~ ^(load|delta|scene|query|from_client|from_server|datagram)$ ]]; then
        targets+=("$argument")
    elif [[ $argument =~ ^[1-9][0-9]*$ ]]; then
        seconds=$argument
    elif [[ $argument =~ ^(-h|--help)$ ]]; then
        usage
        exit
    else
        echo "error: '$argument' is neither a target nor a number of seconds" >&2
        usage >&2
        exit 2
    fi
done
[ ${#targets[@]} -gt 0 ] || targets=(load delta scene query from_client from_server datagram)

cargo fuzz --version >/dev/null 2>&1 || cargo install --locked cargo-fuzz
# The sanitizer's flags are unstable.
export RUSTC_BOOTSTRAP=1

tests=crates/sheaf-ecs/tests
for target in "${targets[@]}"; do
    # Naming each new function stops the fuzzer for seconds, while it reads the debug information.
    options=(-max_total_time="$seconds" -timeout=30 -print_funcs=0 -print_final_stats=1)
    case $target in
        load) seeds=("$tests"/saves/*.sheaf) ;;
        delta) seeds=("$tests"/saves/deltas/*.delta) ;;
        scene) seeds=("$tests"/scenes/*.toml) options+=(-dict=fuzz/scene.dict -max_len=2048) ;;
        query) seeds=("$tests"/relations/joins/*.query) options+=(-max_len=512) ;;
        from_*) seeds=("crates/sheaf-net/tests/$target.script") ;;
        datagram) seeds=() ;;
    esac
    mkdir -p "fuzz/corpus/$target"
    [ ${#seeds[@]} -eq 0 ] || cp "${seeds[@]}" "fuzz/corpus/$target"
    printf '\n==> %s, for %s seconds\n' "$target" "$seconds"
    cargo fuzz run "$target" -- "${options[@]}"
done
