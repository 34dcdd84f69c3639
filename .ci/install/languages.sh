# shellcheck shell=bash
# What checks and runs generated TypeScript and Python: the oldest Python that it is meant for, a
# bundler and a linter. Node and ruff are those of clients.sh.
conda_install python310 python=3.10 pip
mkdir -p "$TOOLS/languages"
cp crates/codegen/tests/languages/package.json "$TOOLS/languages"
npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$TOOLS/languages"
export LANGUAGES_NODE_MODULES=$TOOLS/languages/node_modules
export PYTHON=$TOOLS/python310/bin/python NODE=$CLIENTS_NODE TSC=$LANGUAGES_NODE_MODULES/.bin/tsc
for python in "$PYTHON" "$CLIENTS_PYTHON"; do
    "$python" -m pip install --quiet --requirement crates/codegen/tests/languages/requirements.txt
done
# The Python package is type-checked against it.
"$PYTHON" -m pip install --quiet 'pydantic>=2.7,<3'
