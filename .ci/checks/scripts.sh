#!/usr/bin/env bash
# Lints all Python, and type-checks the scripts that try the server with other people's clients.
set -euo pipefail

scripts=crates/cli/tests/clients
git ls-files -z '*.py' | xargs -0 "$CLIENTS_PYTHON" -m ruff check --no-cache
"$CLIENTS_PYTHON" -m mypy --cache-dir "$TOOLS/mypy" "$scripts/clients.py"

# Packages are looked for beside the script.
cp "$scripts/clients.mjs" "$CLIENTS_NODE_MODULES/../nearside-clients.mjs"
cd "$CLIENTS_NODE_MODULES/.."
"$CLIENTS_NODE" node_modules/typescript/bin/tsc --noEmit --allowJs --checkJs --strict --skipLibCheck \
    --module nodenext --types node nearside-clients.mjs
