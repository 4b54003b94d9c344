#!/usr/bin/env bash
# Lints sheaf-ecs with each public feature alone.
# shellcheck source=.ci/common.sh
source "$(dirname "$0")/common.sh"

# portable.sh denies warnings with no feature, with `save` alone and with `scene`.
features=$(sed -En '/^\[features\]/,/^\[/s/^([a-z][a-z0-9_-]*) = .*/\1/p' crates/sheaf-ecs/Cargo.toml |
    grep -vxE 'default|save|scene')
for feature in $features; do
    # No set of features is built twice, so an incremental cache would only cost time.
    step cargo clippy --locked --package sheaf-ecs --no-default-features --features "$feature" \
        --config profile.dev.package.sheaf-ecs.incremental=false -- -D warnings
done
