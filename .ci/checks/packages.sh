#!/usr/bin/env bash
# The wheels and the npm package as others get them: from a git URL at the last commit, and then used
# outside the checkout with no Cargo on the path.
set -euo pipefail

checkout=$PWD
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}
cd "$outside"
# The oldest Python that the wheel is for.
"$PYTHON" -m venv environment
python=$outside/environment/bin/python

source="git+file://$checkout@$(git -C "$checkout" rev-parse HEAD)"
MATURIN_PEP517_ARGS='--profile dev' "$python" -m pip wheel --quiet --no-deps --no-cache-dir --wheel-dir dist \
    "$source" "$source#subdirectory=crates/codegen"

export PATH=$outside/environment/bin:${NODE%/*}:/usr/bin:/bin
if command -v cargo; then
    echo "error: Cargo is still on the path" >&2
    exit 1
fi
python -m pip install --quiet dist/nearside-*-abi3-*.whl dist/nearside_codegen-*.whl \
    --requirement "$checkout/crates/python/tests/requirements.txt"

install -D environment/bin/nearside-codegen "programs/$(node --print '`${process.platform}-${process.arch}`')/nearside-codegen"
"$checkout/crates/codegen/npm/pack.sh" programs dist
npm install --silent --no-audit --no-fund --offline --prefix . ./dist/nearside-codegen-*.tgz
npx --offline nearside-codegen compat --schemas "$checkout/schemas" --base-dir "$checkout/schemas" >/dev/null
npx --offline nearside-codegen codegen --lang none 2>/dev/null || [[ $? == 2 ]]

# Folders for the examples are made below the npm package, where npx finds it.
export TMPDIR=$outside NO_PROXY=127.0.0.1 npm_config_offline=true
export GIT_{AUTHOR,COMMITTER}_NAME=Example GIT_{AUTHOR,COMMITTER}_EMAIL=example@nearside.invalid
NEARSIDE_CACHE=$outside/empty python "$checkout/.ci/examples.py" "$checkout/README.md"
python "$checkout/.ci/examples.py" "$checkout"/docs/{python.md,guides/*.md}

cp -r "$checkout/crates/python/tests" .
python -m pytest --quiet -p no:cacheprovider tests
python -m mypy --strict tests/types_of_users.py
