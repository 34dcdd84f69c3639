#!/usr/bin/env bash
# The Python that tests and benchmarks run: all of it is linted, and the benchmarks' is type-checked.
set -euo pipefail
cd "$(dirname "$0")/../.."

"$CLIENTS_PYTHON" -m pip install --quiet ruff==0.14.0 mypy==1.18.2
git ls-files -z '*.py' | xargs -0 "$CLIENTS_PYTHON" -m ruff check --no-cache
"$CLIENTS_PYTHON" -m mypy --cache-dir target/mypy --ignore-missing-imports --follow-imports skip benches/python
