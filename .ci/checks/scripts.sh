#!/usr/bin/env bash
# Lints all Python and TypeScript. Type-checks our contract in both, the Python package, the scripts of the generator and
# its benchmarks, and those that try the server with other people's clients.
set -euo pipefail

scripts=crates/cli/tests/clients
git ls-files -z '*.py' | xargs -0 "$CLIENTS_PYTHON" -m ruff check --no-cache
"$CLIENTS_PYTHON" -m mypy --cache-dir "$TOOLS/mypy" "$scripts"/*.py \
    crates/provider-encoder/tests/recordings.py
# Only the benchmarks install what these import.
"$CLIENTS_PYTHON" -m mypy --cache-dir "$TOOLS/mypy" --disallow-untyped-defs --ignore-missing-imports \
    benches/python/{encoders,hybrids,runtimes}_peer.py
"$PYTHON" -m mypy --strict --cache-dir "$TOOLS/mypy310" crates/python/python/nearside .ci/examples.py benches/python/tool_loops.py \
    crates/codegen/src/suite/runner.py benches/python/pydantic_peer.py

git ls-files -z '*.ts' '*.mjs' | xargs -0 "$LANGUAGES_NODE_MODULES/.bin/oxlint" --deny-warnings
"$TSC" --noEmit --strict --allowJs --checkJs --module nodenext --types node \
    --typeRoots "$LANGUAGES_NODE_MODULES/@types" generated/typescript/index.ts \
    crates/codegen/src/suite/runner.mjs crates/codegen/npm/bin/*.mjs benches/typescript/ajv_peer.mjs

# Packages are looked for beside the script.
for name in clients makers; do
    cp "$scripts/$name.mjs" "$CLIENTS_NODE_MODULES/../nearside-$name.mjs"
done
cd "$CLIENTS_NODE_MODULES/.."
"$CLIENTS_NODE" node_modules/typescript/bin/tsc --noEmit --allowJs --checkJs --strict --skipLibCheck \
    --module nodenext --types node nearside-{clients,makers}.mjs
