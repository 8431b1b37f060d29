# Pushing a tag such as v0.1.0 builds, tests and publishes a release. A run by hand publishes nothing.
# The runners have no GPU, so run `pytest -m gpu` with a wheel from such a run before you tag.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install --yes git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - name: The tag names this version
        if: github.ref_type == 'tag'
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" pyproject.toml
      - run: .ci/run
      - run: make test-arm

  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container: debian:12
    steps:
      - run: apt-get update && apt-get install --yes bzip2 curl ffmpeg git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD"
      - run: scripts/setup
      - run: make wheel test-wheel
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.runner }}
          path: dist/
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [check, build]
    runs-on: ubuntu-24.04
    environment: release # which the package index must list as a trusted publisher
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist-ubuntu-24.04-arm
          path: dist
      # Each has the source archive, so they are fetched in turn.
      - uses: actions/download-artifact@v4
        with:
          name: dist-ubuntu-24.04
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
      - run: rm dist/*.tar.xz # the archives for C and C++ are no Python packages
      - uses: pypa/gh-action-pypi-publish@release/v1
