#!/usr/bin/env bash
# What `nearside-contracts` must withstand in other people's builds.
set -euo pipefail
cd "$(dirname "$0")/../.."

# Any crate in an application can switch these on, and they change how serde_json presents a document.
cargo test --package nearside-contracts --test it \
    --features serde_json/arbitrary_precision,serde_json/preserve_order
