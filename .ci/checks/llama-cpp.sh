#!/usr/bin/env bash
# The integration tests of local-text again, on the llama.cpp backend.
set -euo pipefail

# Optimising only ggml's kernels halves the time that llama.cpp takes to build. Its build script
# hands CMAKE_ variables on.
export CMAKE_CXX_FLAGS_RELEASE=-DNDEBUG
export CMAKE_PROJECT_ggml_INCLUDE="$PWD/.ci/checks/llama-cpp.cmake"

# Both commands take the same options, so that they share one build of llama.cpp. It does the
# arithmetic here, so the Rust crates go unoptimised.
options=(--package nearside-provider-local-text --features llama-cpp)
for package in candle-core nearside-provider-local-text; do
    options+=(--config "profile.dev.package.$package.opt-level=0")
done
cargo clippy "${options[@]}" --all-targets -- -D warnings
cargo test "${options[@]}" --test it
