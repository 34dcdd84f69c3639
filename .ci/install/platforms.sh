# shellcheck shell=bash
# Standard libraries for other platforms, an Arm linker and emulator, and the workflow's linter.
# 1.94 is the newest Rust for which conda-forge has all three.
conda_install cross rust=1.94.0 actionlint \
    rust-std-{aarch64-unknown-linux-gnu,aarch64-apple-darwin,x86_64-pc-windows-msvc}=1.94.0
apt_install gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
