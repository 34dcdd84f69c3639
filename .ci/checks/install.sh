#!/usr/bin/env bash
# The crates as others get them: from their packages, and from a git URL at the last commit.
set -euo pipefail

checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
# With the checkout's target folder, lock file and profiles, other people's crates are not built again.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}
workspace() {
    cp "$checkout/Cargo.lock" .
    printf '[workspace]\nresolver = "3"\nmembers = ["crates/*"]\n' >Cargo.toml
    sed -n '/^\[profile/,$p' "$checkout/Cargo.toml" >>Cargo.toml
}

packages=$CARGO_TARGET_DIR/package
rm -rf "$packages"
cargo package --quiet --workspace --exclude xtask --exclude nearside-tests --no-verify --allow-dirty
mkdir -p "$outside/packaged/crates"
cd "$outside/packaged"
workspace
echo '[patch.crates-io]' >>Cargo.toml
for package in "$packages"/*.crate; do
    name=$(basename "${package%-*}")
    mkdir "crates/$name"
    tar --extract --touch --file "$package" --strip-components 1 --directory "crates/$name"
    echo "$name = { path = \"crates/$name\" }" >>Cargo.toml
done
# One at a time, so that none gets a feature of a dependency from another.
for folder in crates/*; do
    echo "Building $(basename "$folder") from its package"
    cargo check --quiet --package "$(basename "$folder")"
done

mkdir "$outside/importers"
cd "$outside/importers"
workspace
source="git = \"file://$checkout\", rev = \"$(git -C "$checkout" rev-parse HEAD)\""

# importer NAME DEPENDENCY UNWANTED: builds the program on standard input, without the crates that match.
importer() {
    echo "Importing $1 from git"
    mkdir -p "crates/$1/src"
    printf '[package]\nname = "%s"\nedition = "2024"\n[dependencies]\n%s\n' "$1" "$2" >"crates/$1/Cargo.toml"
    cat >"crates/$1/src/main.rs"
    cargo check --quiet --package "$1"
    local tree
    tree=$(cargo tree --package "$1" --prefix none)
    if grep -E "^($3)" <<<"$tree"; then
        echo "error: $1 pulls in the crates above" >&2
        exit 1
    fi
}

importer contracts-alone "nearside-contracts = { $source }" 'tokio|jsonschema|schemars|regex' <<'RUST'
fn main() {
    println!("{:?}", nearside_contracts::TaskRequest::text("Hi"));
}
RUST

importer openai-alone "nearside = { $source, default-features = false, features = [\"openai\"] }" \
    'candle|tokenizers|rten|misaki|llama|nearside-models|nearside-transformer|keyring|jsonschema|llguidance|pulldown' <<'RUST'
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = nearside::openai::OpenAi::builder("mine", "http://127.0.0.1:8080", "m").build()?;
    println!("{:?}", nearside::Config::default().builder()?.provider(server).build()?);
    Ok(())
}
RUST
