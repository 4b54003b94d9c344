#!/usr/bin/env bash
# Runs the library's tests under the sanitizer that $1 names: `address` or `thread`.
# Further arguments go to `cargo test`.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

# Runs `cargo test` under the sanitizer. Naming the target keeps it out of the macros, and conda-forge's
# Rust would link with a compiler and a C library of its own.
sanitized_test() {
    step env RUSTFLAGS="-Zsanitizer=$sanitizer -Clinker=cc" cargo test --locked --package sheaf-ecs \
        --all-features --target "$(rustc --print host-tuple)" --target-dir "target/sanitize-$sanitizer" \
        "${cargo_options[@]}" "$@"
}

# The modules of the test program $1 that start threads or have the library start them, as filters.
threaded_modules() (
    cd "crates/sheaf-ecs/tests/$1"
    grep -rlE --include='*.rs' 'par_[a-z_]+\(|thread::(spawn|scope|Builder)|threads\(|Durability::Grouped' . |
        sed -E 's#^\./##; s#(/mod)?\.rs$#::#; s#/#::#g; s#^main::$#::#'
)

sanitizer=${1:-}
cargo_options=("${@:2}")
# Finding the symbols of a backtrace takes seconds under a sanitizer, and many tests panic on purpose.
export RUSTC_BOOTSTRAP=1 RUST_BACKTRACE=0 CARGO_INCREMENTAL=0
# Some tests ask for more memory than exists, and expect a refusal.
export ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1
export LSAN_OPTIONS=suppressions=$PWD/.ci/leaks.txt

case $sanitizer in
address)
    # The compile-error cases run none of the library's code.
    sanitized_test --lib --tests -- --skip compile_errors
    ;;
thread)
    # The standard library is rebuilt with the sanitizer, which would not see its locks otherwise.
    use_rust_source
    for main in crates/sheaf-ecs/tests/*/main.rs; do
        program=$(basename "$(dirname "$main")")
        mapfile -t modules < <(threaded_modules "$program")
        # The store's sweeps over damaged files and faulty disks are long, and run on one thread. One test starts
        # a thread only to limit its stack, of which the sanitizer takes a part.
        [ ${#modules[@]} -eq 0 ] ||
            sanitized_test -Zbuild-std --test "$program" -- "${modules[@]}" \
                --skip store::damage:: --skip store::faults:: --skip copied_to_the_stack
    done
    ;;
*)
    fail 'name a sanitizer: address or thread'
    ;;
esac
