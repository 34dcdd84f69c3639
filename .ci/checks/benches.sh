#!/usr/bin/env bash
# The benchmarks still compile. Nothing is timed here.
set -euo pipefail
cd "$(dirname "$0")/../.."

manifest=(--manifest-path benches/Cargo.toml)
cargo fmt "${manifest[@]}" --check
# The main target folder already holds many of the dependencies.
cargo clippy "${manifest[@]}" --target-dir "${CARGO_TARGET_DIR:-target}" -- -D warnings
