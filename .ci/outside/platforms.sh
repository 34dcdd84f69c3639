#!/usr/bin/env bash
# The Arm kernels, under qemu; a type check for the platforms that can't be run here; the workflow.
set -euo pipefail
cd "$(dirname "$0")/../.."

cross=$TOOLS/cross/bin
"$cross/actionlint"

export RUSTC=$cross/rustc RUSTDOC=$cross/rustdoc CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/cross
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -cpu max -L /usr/aarch64-linux-gnu'
cargo test --quiet --ignore-rust-version \
    --package nearside-kernels --lib --target aarch64-unknown-linux-gnu

# A type check links nothing, so the one C library need not be built. That would take each
# platform's own SDK. This stands in for its build script.
library=$(cargo metadata --format-version 1 | grep -o '"links":"aws_lc_[0-9_]*"' | head -n 1 | cut -d '"' -f 4)
settings="['universal', 'aws_lc_has_native_private_seed']"
options=()
# With the tests on x86-64 Linux, these two cover each system and each processor.
for target in aarch64-apple-darwin x86_64-pc-windows-msvc; do
    options+=(--target "$target" --config "target.$target.$library.rustc-cfg=$settings")
    options+=(--config "target.$target.$library.include='none'")
done
# This is the whole library. The two commands need Rust 1.95, and are left out.
cargo check --quiet --ignore-rust-version --package nearside --features server "${options[@]}"
