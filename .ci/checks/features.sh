#!/usr/bin/env bash
# The library with none of its features, and the reference with its links.
set -euo pipefail

cargo clippy --quiet --package nearside --no-default-features -- -D warnings
RUSTDOCFLAGS='-D warnings' cargo doc --quiet --workspace --no-deps
