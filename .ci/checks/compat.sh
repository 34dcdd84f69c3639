#!/usr/bin/env bash
# Documents and programs that were made with a release keep working.
set -euo pipefail
cd "$(dirname "$0")/../.."

# Oldest first.
for released in f3b33e2 cb175e7; do
    if ! git cat-file -e "$released^{commit}" 2>/dev/null; then
        echo "warning: this clone lacks the released commit $released, so its oldest one stands in" >&2
        released=$(git rev-list --max-parents=0 HEAD | tail -n 1)
    fi
    cargo xtask compat --base "$released" --deny-api-changes
done

# `compat` gives both sides today's generator and options. The snapshots have the API that was released.
# items [REVISION]: each of their lines, after the heading of its type.
items() {
    git grep -h -e . "${1:---untracked}" -- tests/tests/it/contracts/snapshots |
        awk '/^(struct|enum|type) / { type = $0; print } /^    / { print type ":" $0 }' | sort -u
}
if comm -23 <(items "$released") <(items) | grep .; then
    echo "error: nearside-contracts has lost the released items above" >&2
    exit 1
fi
