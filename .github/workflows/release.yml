name: Release

# A tag gets a draft release with the wheels, the programs and the npm package. Nothing is sent to a registry.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, platform: linux-x64 }
          - { os: ubuntu-24.04-arm, platform: linux-arm64 }
          - { os: macos-15, platform: darwin-arm64 }
          - { os: macos-15-intel, platform: darwin-x64 }
          - { os: windows-2025, platform: win32-x64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      # On Linux these run in a container with an old glibc, which then suffices for all that they build.
      - name: The library's wheel
        uses: PyO3/maturin-action@v1
        with:
          { rust-toolchain: 1.95.0, manylinux: "2_28", args: --release --strip --out dist }
      - name: The generator's wheel
        uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: 1.95.0
          manylinux: "2_28"
          args: --release --strip --out dist --manifest-path crates/codegen/Cargo.toml
      - name: The command by itself, in a wheel that is only unpacked
        uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: 1.95.0
          manylinux: "2_28"
          working-directory: crates/cli
          args: --release --strip --locked --bindings bin --out ../../command
      - name: Try the wheels, and take the programs out
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          python -m pip install dist/*.whl
          python -c 'import nearside; print(nearside.chat("What is the capital of France?"))'
          nearside-codegen compat --schemas schemas --base-dir schemas
          for wheel in command/*.whl dist/nearside_codegen-*.whl; do python -m zipfile --extract "$wheel" unpacked; done
          mkdir -p "programs/$PLATFORM"
          cp unpacked/*.data/scripts/* LICENSE "programs/$PLATFORM"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          if-no-files-found: error
          path: |
            dist
            programs

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          chmod +x programs/*/nearside*
          crates/codegen/npm/pack.sh programs dist
          for folder in programs/*; do
            tar --create --gzip --file "dist/nearside-$(basename "$folder").tar.gz" --directory "$folder" .
          done
          (cd dist && sha256sum -- * >../SHA256SUMS)
      - if: github.ref_type == 'tag'
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
