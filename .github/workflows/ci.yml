name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      NEARSIDE_CACHE: ${{ github.workspace }}/target/models
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95.0 --profile minimal
      - uses: actions/cache@v4
        with:
          path: target/models
          key: models-${{ runner.os }}-${{ hashFiles('crates/provider-local-text/src/model.rs') }}
      - run: cargo +1.95.0 test --workspace --locked
