#!/usr/bin/env bash
# Follows docs/adding-a-task-kind.md in a copy of the checkout, and tests the kind that results.
set -euo pipefail
cd "$(dirname "$0")/../.."

toy=$PWD/docs/toy-kind
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
rustfmt --check --edition 2024 "$toy"/*.rs
cargo build --quiet --package xtask
git ls-files | tar --create --files-from - | tar --extract --touch --directory "$copy"
cd "$copy"
# With a version of their own, the copy's crates don't replace the checkout's in the target folder.
sed -i 's/^version = "0.1.0"/version = "0.1.999"/' Cargo.toml

schema=schemas/task-request.schema.json
sed -i -e '/^ *"text_to_text",$/a "caption",' \
    -e "/^  \"allOf\": \[/,/^  \],/s|^  \],|,$(tr -d '\n' <"$toy/schema.json")],|" "$schema"
CARGO_MANIFEST_DIR=$copy/xtask "$CARGO_TARGET_DIR/debug/xtask" codegen
cp "$toy/caption.rs" crates/engine/src/tasks/
sed -i -e '/^pub mod chat;/i mod caption;' -e '/^const KINDS/a register::<caption::Caption>(),' \
    crates/engine/src/tasks/mod.rs
cp "$toy/test.rs" crates/engine/tests/toy.rs

# A `match` anywhere else that passes over the new kind would be a warning.
cargo clippy --quiet --workspace --all-targets -- -D warnings
cargo test --quiet --workspace --test toy
