name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  archive:
    strategy:
      matrix:
        # The oldest Ubuntu that will stay on offer, since the binary needs a glibc as new as the one it was built on.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - name: Install the GNU tools that the scripts use
        if: runner.os == 'macOS'
        run: |
          brew install bash coreutils gnu-tar
          prefix=$(brew --prefix)
          printf '%s\n' "$prefix/bin" "$prefix"/opt/{coreutils,gnu-tar}/libexec/gnubin >>"$GITHUB_PATH"
      - run: rustup update stable && rustup default stable
      - run: scripts/release
      - name: Check that the tag is the binary's version
        run: test "$(target/dist/empanel --version)" = "empanel ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: target/archives/
          if-no-files-found: error
  draft:
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with: { path: dist, merge-multiple: true }
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
