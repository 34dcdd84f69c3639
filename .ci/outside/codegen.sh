#!/usr/bin/env bash
# The generator as others get it, from its package and from a git URL, at work outside the checkout.
set -euo pipefail

checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
# With one target folder and one profile, other people's crates are built once.
cp -r .cargo "$outside"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target} CARGO_PROFILE_DEV_DEBUG=false

# These are no modules of the crate, so `cargo fmt` does not see them.
rustfmt --check --edition 2024 crates/codegen/runtime/*.rs

# Cargo would take an earlier build from git for this one, though that was of another commit.
cargo clean --quiet --package nearside-codegen
cargo package --quiet --package nearside-codegen --no-verify --allow-dirty
cd "$outside"
mkdir package
tar --extract --touch --file "$CARGO_TARGET_DIR"/package/nearside-codegen-*.crate --strip-components 1 --directory package
# `cargo install --git` reads no configuration from the folders around it.
install=(env CARGO_PROFILE_DEV_{DEBUG_ASSERTIONS,OVERFLOW_CHECKS}=false cargo install --quiet --locked --debug)
"${install[@]}" --path package --root from-package
"${install[@]}" --git "file://$checkout" --rev "$(git -C "$checkout" rev-parse HEAD)" --root from-git nearside-codegen

mkdir user
cd user
cp -r "$checkout/crates/codegen/tests/service/schemas" "$checkout/Cargo.lock" .
printf '[workspace]\nresolver = "3"\nmembers = ["crates/*"]\n' >Cargo.toml
../from-git/bin/nearside-codegen codegen --schemas schemas/ --out crates/service 2>/dev/null
../from-package/bin/nearside-codegen codegen --schemas schemas/ --out crates/service --check
../from-package/bin/nearside-codegen compat --schemas schemas --base-dir schemas --deny-api-changes
../from-package/bin/nearside-codegen codegen --schemas schemas/ --out crates/plain --style typify 2>/dev/null
cargo check --quiet --package plain

mkdir -p crates/app/src
cat >crates/app/Cargo.toml <<TOML
[package]
name = "app"
edition = "2024"

[build-dependencies]
nearside-codegen = { path = "../../../package", default-features = false }

[dependencies]
service = { path = "../service" }
$(../from-git/bin/nearside-codegen codegen --schemas schemas --module crates/app/src/written.rs 2>/dev/null)
TOML
cat >crates/app/build.rs <<'RUST'
fn main() -> Result<(), nearside_codegen::Error> {
    nearside_codegen::build("../../schemas", "built.rs", &Default::default())
}
RUST
cat >crates/app/src/main.rs <<'RUST'
#![deny(warnings)]

mod written;
mod built {
    include!(concat!(env!("OUT_DIR"), "/built.rs"));
}

fn main() {
    for (json, is_valid) in [(r#"{"version":"1.1"}"#, true), (r#"{"version":"3"}"#, false)] {
        assert_eq!(service::decode::<service::Service>(json).is_ok(), is_valid);
        assert_eq!(written::decode::<written::Service>(json).is_ok(), is_valid);
        assert_eq!(built::decode::<built::Service>(json).is_ok(), is_valid);
    }
}
RUST
cargo run --quiet --package app

tree=$(cargo tree --package app --prefix none)
if grep -E '^(nearside|typify)' <<<"$tree" | grep -v '^nearside-codegen '; then
    echo "error: the generator pulls in the crates above" >&2
    exit 1
fi
