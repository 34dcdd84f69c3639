#!/usr/bin/env bash
# The crates as others get them: from their packages, and from a git URL at the last commit.
set -euo pipefail

checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
# Nothing is optimised out there. Dependencies get the workspace's other settings, to share its builds.
cp -r .cargo "$outside"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target} CARGO_PROFILE_DEV_DEBUG=false
workspace() {
    cp "$checkout/Cargo.lock" .
    printf '[workspace]\nresolver = "3"\nmembers = ["crates/*"]\n' >Cargo.toml
}

packages=$CARGO_TARGET_DIR/package
rm -rf "$packages"
cargo package --quiet --workspace --exclude xtask --exclude nearside-tests --exclude nearside-python --no-verify --allow-dirty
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
echo 'Building the packages, and their reference with its links'
cargo check --quiet --workspace
RUSTDOCFLAGS='-D warnings' cargo doc --quiet --workspace --no-deps

mkdir "$outside/importers"
cd "$outside/importers"
workspace
source="git = \"file://$checkout\", rev = \"$(git -C "$checkout" rev-parse HEAD)\""

# importer COMMAND NAME DEPENDENCY UNWANTED: checks or builds the program on standard input, without the crates that match.
importer() {
    local command=$1
    shift
    echo "Importing $1 from git"
    mkdir -p "crates/$1/src"
    printf '[package]\nname = "%s"\nedition = "2024"\n[dependencies]\n%s\n' "$1" "$2" >"crates/$1/Cargo.toml"
    cat >"crates/$1/src/main.rs"
    cargo "$command" --quiet --package "$1"
    local tree
    tree=$(cargo tree --package "$1" --prefix none)
    if grep -E "^($3)" <<<"$tree"; then
        echo "error: $1 pulls in the crates above" >&2
        exit 1
    fi
}

importer check contracts-alone "nearside-contracts = { $source }" 'tokio|jsonschema|schemars|regex' <<'RUST'
fn main() {
    println!("{:?}", nearside_contracts::TaskRequest::text("Hi"));
}
RUST

importer check openai-alone "nearside = { $source, default-features = false, features = [\"openai\"] }" \
    'candle|tokenizers|rten|misaki|llama|nearside-models|nearside-transformer|keyring|jsonschema|llguidance|pulldown' <<'RUST'
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = nearside::openai::OpenAi::builder("mine", "http://127.0.0.1:8080", "m").build()?;
    println!("{:?}", nearside::Config::default().builder()?.provider(server).build()?);
    Ok(())
}
RUST

importer build local-text-alone "nearside = { $source, default-features = false, features = [\"local-text\"] }
tokio = { version = \"1\", features = [\"macros\", \"rt\"] }" 'candle|rten|misaki|llama|keyring' <<'RUST'
use nearside::local_text::{LocalText, Model, Store};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    for id in ["first", "second"] {
        let provider = LocalText::builder(id).model(Model::folder("model")).store(Store::at("cache"));
        let engine = nearside::Engine::builder().provider(provider.build()).build()?;
        println!("{}", engine.generate_text("a").await?);
    }
    Ok(())
}
RUST

# A Llama of one layer, whose only token is "a". It answers until its window of 4 tokens is full.
mkdir model
echo '{"model_type": "llama", "vocab_size": 1, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1,
    "num_attention_heads": 1, "max_position_embeddings": 4, "tie_word_embeddings": true}' >model/config.json
echo '{"model": {"type": "BPE", "vocab": {"a": 0}, "merges": []}}' >model/tokenizer.json
echo '{{ messages[0].content }}' >model/chat_template.jinja
header='' end=0
for tensor in embed_tokens:1,32 {norm,layers.0.{input,post_attention}_layernorm}:32 \
    layers.0.{self_attn.{q,k,v,o},mlp.{gate,up,down}}_proj:32,32; do
    shape=${tensor#*:} start=$end
    end=$((start + 4 * ${shape/,/*}))
    header+=",\"model.${tensor%:*}.weight\":{\"dtype\":\"F32\",\"shape\":[$shape],\"data_offsets\":[$start,$end]}"
done
# The header is padded to 4,096 bytes. Four of "<" are the number 0.0115.
printf '\0\20\0\0\0\0\0\0%-4096s%s' "{${header#,}}" "$(printf "%${end}s" | tr ' ' '<')" >model/model.safetensors

run() {
    cargo build --quiet --package local-text-alone
    "$CARGO_TARGET_DIR/debug/local-text-alone" >answers 2>notice || { cat notice >&2 && false; }
    diff answers <(printf 'aaa\naaa\n')
}
profile() { sed -n '/^\[profile.dev.package\]/,/^\(```\)\?$/p' "$1" | grep '[]=]'; }

echo 'Running a model unoptimised, which has to give one notice with the lines of the manual'
run
diff <(profile notice) <(profile "$checkout/docs/library.md")
[[ $(grep -c unoptimised notice) == 1 ]]

echo 'Running it with those lines, which has to give none'
profile notice >>Cargo.toml
run
diff notice /dev/null
