# shellcheck shell=bash
# What the `llama-cpp` feature needs to build: cmake for llama.cpp, and libclang for its bindings.
apt_install cmake g++ make libclang1-14 libclang-common-14-dev
