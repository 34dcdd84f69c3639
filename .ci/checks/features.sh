#!/usr/bin/env bash
# The libraries with none of their features.
set -euo pipefail

for package in nearside nearside-codegen; do
    cargo clippy --quiet --package "$package" --no-default-features -- -D warnings
done
