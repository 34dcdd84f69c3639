#!/usr/bin/env bash
# The libraries with none of their features, and the reference with its links.
set -euo pipefail

for package in nearside nearside-codegen; do
    cargo clippy --quiet --package "$package" --no-default-features -- -D warnings
done
RUSTDOCFLAGS='-D warnings' cargo doc --quiet --workspace --no-deps
