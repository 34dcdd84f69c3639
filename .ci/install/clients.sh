# shellcheck shell=bash
# The OpenAI clients that the server is tested with.
conda_install node22 'nodejs=22'
export CLIENTS_NODE=$TOOLS/node22/bin/node PATH="$PATH:$TOOLS/node22/bin"
conda_install clients python=3.12 pip
export CLIENTS_PYTHON=$TOOLS/clients/bin/python CLIENTS_NODE_MODULES=$TOOLS/clients/js/node_modules
"$CLIENTS_PYTHON" -m pip install --quiet --requirement crates/cli/tests/clients/requirements.txt
mkdir -p "$TOOLS/clients/js"
cp crates/cli/tests/clients/package.json "$TOOLS/clients/js"
PATH=$TOOLS/node22/bin:$PATH npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$TOOLS/clients/js"
