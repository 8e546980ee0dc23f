# Builds both wheels, tries each on its own kind of processor, and attaches them to the release.
name: Release

on:
  release:
    types: [published]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    strategy:
      matrix:
        package: [wheel, wheel-aarch64]
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag names the package's version
        if: github.event_name == 'release'
        run: grep -Fx "__version__ = \"${GITHUB_REF_NAME#v}\"" python/npuprof/_version.py
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      # The real captures are not in the repository. With CI set, a test that lacks them would fail.
      - run: env -u CI scripts/package ${{ matrix.package }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.package }}
          path: build/packages/*.whl
          if-no-files-found: error

  try:
    needs: build
    runs-on: ${{ matrix.runner }}
    container: almalinux:8 # It has glibc 2.28.
    strategy:
      matrix:
        include:
          - { package: wheel, runner: ubuntu-24.04 }
          - { package: wheel-aarch64, runner: ubuntu-24.04-arm }
    steps:
      - run: dnf install -y python39-pip
      - uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.package }}
      - run: |
          python3.9 -m pip install --no-index ./*.whl
          npuprof simulate job --ranks 1
          npuprof export job -o results
          npuprof record -o runs --host-sys cpu -- sleep 1
          python3.9 -c 'import npuprof; assert len(npuprof.open("job").kernels) > 0'

  attach:
    if: github.event_name == 'release'
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release upload "$GITHUB_REF_NAME" ./*.whl --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
