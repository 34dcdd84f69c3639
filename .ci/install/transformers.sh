# shellcheck shell=bash
# The reference for the model families' logits and for chat templates.
conda_install transformers python=3.12 pytorch-cpu transformers
export TRANSFORMERS_PYTHON=$TOOLS/transformers/bin/python
