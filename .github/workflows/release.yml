name: Release

# A tag such as v0.1.0 publishes. A run by hand only builds the archives and the manifest.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  KUBECTL_CAPI_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}

jobs:
  package:
    strategy:
      matrix:
        # Each runner can run what it builds.
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {runner: macos-15-intel, target: x86_64-apple-darwin}
          - {runner: macos-15, target: aarch64-apple-darwin}
          - {runner: windows-2025, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
      CC_x86_64_unknown_linux_musl: musl-gcc
      CC_aarch64_unknown_linux_musl: musl-gcc
      # So that Windows needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET" && rustup default 1.95
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: krew/package dist --target "$TARGET"
      - name: Run what was packed
        run: mkdir unpacked && tar -xzf dist/*.tar.gz -C unpacked && unpacked/kubectl-capi why --explain
      - name: Check that it is static
        if: runner.os == 'Linux'
        run: file unpacked/kubectl-capi | grep -E 'static(ally|-pie) linked'
      - name: Check that the tag is its version
        if: github.ref_type == 'tag'
        run: diff <(unpacked/kubectl-capi --version) <(echo "kubectl-capi ${GITHUB_REF_NAME#v}")
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*.tar.gz

  publish:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: krew/manifest dist && cat dist/capi.yaml && cd dist && sha256sum -- *.tar.gz >SHA256SUMS
      - if: github.event_name == 'push'
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
