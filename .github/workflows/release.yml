name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

env:
  GH_TOKEN: ${{ github.token }}
  GH_REPO: ${{ github.repository }}

jobs:
  draft:
    runs-on: ubuntu-latest
    steps:
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes

  build:
    needs: draft
    strategy:
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - shell: bash
        run: |
          cargo install --locked --path . --root dist
          archive="brain-$GITHUB_REF_NAME-$RUNNER_OS-$RUNNER_ARCH.tar.gz"
          tar -czf "$archive" LICENSE README.md -C dist bin
          gh release upload "$GITHUB_REF_NAME" "$archive"
