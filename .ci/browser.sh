#!/usr/bin/env bash
# Lints and type-checks the inspector's page, and drives it in Chromium.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

command -v "${CHROMIUM:-chromium}" >/dev/null || step install_packages chromium fonts-dejavu-core
command -v npm >/dev/null || step install_packages nodejs npm
build_programs

cd crates/sheaf-inspector
step npm ci --no-audit --no-fund
step npm run lint
step npm run types
step npm test
