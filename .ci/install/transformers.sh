# shellcheck shell=bash
# The reference for the model families' logits, for chat templates, for Whisper and for embeddings.
conda_install transformers python=3.12 pytorch-cpu transformers
export TRANSFORMERS_PYTHON=$TOOLS/transformers/bin/python
"$TRANSFORMERS_PYTHON" -m pip install --quiet 'sentence-transformers>=6,<7'
