# shellcheck shell=bash
# The reference for the model families' logits, for chat templates, for Whisper and for embeddings.
# The other build of PyTorch has MKL, which takes a slow path on AMD's processors.
conda_install transformers python=3.12 'pytorch-cpu=*=cpu_generic*' transformers
export TRANSFORMERS_PYTHON=$TOOLS/transformers/bin/python
"$TRANSFORMERS_PYTHON" -m pip install --quiet 'sentence-transformers>=6,<7'
# Its threads would otherwise spin on cores that other tests need.
export OMP_WAIT_POLICY=PASSIVE
