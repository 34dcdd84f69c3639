# shellcheck shell=bash
# Real OpenAI-compatible servers for the ignored tests in tests/.
conda_install llama 'llama.cpp=*=cpu*'
conda_install ollama 'ollama=*=cpu*'
# Last on the path, so that the other programs of their environments shadow none of the system's.
export PATH="$PATH:$TOOLS/llama/bin:$TOOLS/ollama/bin"
