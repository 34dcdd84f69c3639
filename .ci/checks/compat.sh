#!/usr/bin/env bash
# The last commit that touched schemas/, and any edit on top of it, must keep stored documents valid.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! last=$(git log -1 --format=%H -- schemas) || [[ -z $last ]]; then
    echo "schemas/ has no history to compare with"
    exit 0
fi
cargo xtask compat --base "$last"

# The first commit of a repository, or of a shallow clone, has nothing before it.
if before=$(git rev-parse --quiet --verify "$last^"); then
    cargo xtask compat --base "$before"
fi
