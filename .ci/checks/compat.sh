#!/usr/bin/env bash
# Documents and programs that were made with the released schemas keep working.
set -euo pipefail
cd "$(dirname "$0")/../.."

released=f3b33e2

if ! git cat-file -e "$released^{commit}" 2>/dev/null; then
    echo "warning: this clone lacks the released commit $released, so its oldest one stands in" >&2
    released=$(git rev-list --max-parents=0 HEAD | tail -n 1)
fi
cargo xtask compat --base "$released" --deny-api-changes
