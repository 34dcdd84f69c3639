#!/usr/bin/env bash
# The integration tests of local-text again, on the llama.cpp backend.
set -euo pipefail

# llama.cpp's build script hands CMAKE_ variables on. These leave all but the kernels unoptimised.
export CMAKE_CXX_FLAGS_RELEASE=-DNDEBUG
export CMAKE_PROJECT_INCLUDE="$PWD/.ci/checks/llama-cpp.cmake"

# With --workspace, most dependencies keep the features that they have already been built with.
options=(--workspace --test local_text --features nearside-provider-local-text/llama-cpp)
cargo clippy "${options[@]}" -- -D warnings
cargo test "${options[@]}"
