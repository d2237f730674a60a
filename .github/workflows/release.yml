# Builds all five platforms on Linux, tries each build on its own system, and drafts the release of a tag.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0
  RUSTUP_TOOLCHAIN: 1.100.1

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: >-
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target
          wasm32-wasip1,wasm32-wasip2,x86_64-unknown-linux-musl,aarch64-unknown-linux-musl,x86_64-apple-darwin,aarch64-apple-darwin,x86_64-pc-windows-gnu
      - uses: hashicorp/setup-terraform@v3
        with: { terraform_version: 1.15.5, terraform_wrapper: false }
      - run: cargo xtask dist --all
      # This leaves the test guests too.
      - run: cargo xtask test --test platforms
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: |
            target/dist/*.tar.gz
            target/dist/*.whl
            target/dist/*.tgz
            target/dist/SHA256SUMS
      - uses: actions/upload-artifact@v4
        with: { name: guests, path: target/guests }

  test:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, archive: x86_64-linux }
          - { runner: ubuntu-24.04-arm, archive: aarch64-linux }
          - { runner: macos-15, archive: aarch64-macos }
          - { runner: macos-15-intel, archive: x86_64-macos }
          - { runner: windows-2025, archive: x86_64-windows }
    runs-on: ${{ matrix.runner }}
    defaults:
      run: { shell: bash }
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - uses: hashicorp/setup-terraform@v3
        with: { terraform_version: 1.15.5, terraform_wrapper: false }
      - uses: actions/download-artifact@v5
        with: { name: release, path: target/dist }
      - uses: actions/download-artifact@v5
        with: { name: guests, path: target/guests }
      - run: tar -xzf tfwasm-*-${{ matrix.archive }}.tar.gz --strip-components=1
        working-directory: target/dist
      - run: cargo test --package tfwasm-tests --test platforms --no-fail-fast
        env: { TFWASM_TEST_PROFILE: release }

  draft:
    needs: test
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with: { name: release }
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
