#!/usr/bin/env bash
# Runs the library's tests under the sanitizer that $1 names: `address` or `thread`.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

# The test programs in which some file starts threads, or has the library start them.
threaded_programs() {
    grep -rlE --include='*.rs' 'par_[a-z_]+\(|thread::|threads\(|Durability::Grouped' crates/sheaf-ecs/tests |
        cut -d / -f 4 | sort -u | while read -r program; do
        [ ! -f "crates/sheaf-ecs/tests/$program/main.rs" ] || echo "--test=$program"
    done
}

case ${1:-} in
address)
    arguments=(--lib --tests)
    ;;
thread)
    # The standard library is rebuilt with the sanitizer, which would not see its locks otherwise.
    [ -d "$(rustc --print sysroot)/lib/rustlib/src/rust/library" ] ||
        step rustup component add rust-src ||
        use_complete_rust ||
        fail "neither rustup nor micromamba could install rust-src; add it to this Rust"
    mapfile -t arguments < <(threaded_programs)
    arguments+=(-Zbuild-std)
    ;;
*)
    fail 'name a sanitizer: address or thread'
    ;;
esac

# conda-forge's Rust would link with a compiler and a C library of its own.
export RUSTC_BOOTSTRAP=1 RUSTFLAGS="-Zsanitizer=$1 -Clinker=cc" CARGO_INCREMENTAL=0
# Some tests ask for more memory than exists, and expect a refusal.
export ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1
export LSAN_OPTIONS=suppressions=$PWD/.ci/leaks.txt

# Naming the target keeps the sanitizer out of the macros. The compile-error cases run none of the
# library's code.
step cargo test --locked --package sheaf-ecs --all-features "${arguments[@]}" \
    --target "$(rustc --print host-tuple)" --target-dir "target/sanitize-$1" -- --skip compile_errors
