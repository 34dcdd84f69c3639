# shellcheck shell=bash
# Zod 3, Zod 4 and Pydantic, whose schemas the local model's grammars are tested with. Node and
# Python are those of clients.sh.
export SCHEMA_LIBRARIES=$TOOLS/schemas
mkdir -p "$SCHEMA_LIBRARIES"
cp crates/provider-local-text/tests/schemas/package.json "$SCHEMA_LIBRARIES"
npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$SCHEMA_LIBRARIES"
"$CLIENTS_PYTHON" -m pip install --quiet --upgrade --target "$SCHEMA_LIBRARIES/python" \
    --requirement crates/provider-local-text/tests/schemas/requirements.txt
