#!/usr/bin/env bash
# Checks the Python package, on a debug wheel that is installed as a user's would be. Needs Python 3.11
# or later. Arguments go to pytest.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

environment=$PWD/target/python/environment
wheels=$PWD/target/python/wheels
if [ ! -x "$environment/bin/pip" ]; then
    python3 -c 'import ensurepip' 2>/dev/null || step install_packages python3-venv
    step python3 -m venv "$environment"
fi
export PATH=$environment/bin:$PATH
# Compiling all of these ahead would take longer than the few modules that are imported do.
step pip install --quiet --no-compile --disable-pip-version-check --requirement python/requirements-dev.txt

step ruff format --check --no-cache --config python/pyproject.toml python benchmarks/python
step ruff check --no-cache --config python/pyproject.toml python benchmarks/python

# The root's target folder has many of the dependencies already.
cargo_options=(--locked --manifest-path python/Cargo.toml --target-dir target)
# The module is loaded into Python, so nothing links to libpython, which a system may lack.
export PYO3_BUILD_EXTENSION_MODULE=1
step cargo fmt --manifest-path python/Cargo.toml --check
step cargo clippy "${cargo_options[@]}" --all-targets -- -D warnings
rm -rf "$wheels"
step cargo build "${cargo_options[@]}" --example peer
step maturin build "${cargo_options[@]}" --out "$wheels"
step pip install --quiet --disable-pip-version-check --no-deps --force-reinstall "$wheels"/*.whl
step pip check
build_programs

export SHEAF_PEER=$PWD/target/debug/examples/peer SHEAF_BIN=$PWD/target/debug/sheaf
export MYPY_CACHE_DIR=$PWD/target/python/mypy PYTHONPYCACHEPREFIX=$PWD/target/python/bytecode
(cd python && step mypy)
# PyO3 makes an `__all__`, which the stub has no need to repeat.
step python -m mypy.stubtest --mypy-config-file python/pyproject.toml --allowlist <(echo sheaf_ecs._native.__all__) sheaf_ecs._native
step pytest python --quiet "$@"
