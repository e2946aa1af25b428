# Builds the packages for each platform, and keeps them as artifacts of the run. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  packages:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An older glibc than the runner's lets the binary run on more systems.
          - { name: linux-x64, runner: ubuntu-24.04, container: "rust:1.95-bookworm" }
          - { name: linux-arm64, runner: ubuntu-24.04-arm, container: "rust:1.95-bookworm" }
          - { name: darwin-arm64, runner: macos-15, container: "" }
          - { name: darwin-x64, runner: macos-15-intel, container: "" }
          - { name: win32-x64, runner: windows-2025, container: "" }
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - if: matrix.container == ''
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - if: matrix.container == ''
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - if: matrix.container != ''
        run: apt-get update -qq && apt-get install -y -qq python-is-python3 python3-venv
      - name: The tag is the version of Cargo.toml
        run: grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: python packages/build
      - name: The wheel installs, and its client runs a script
        run: |
          python -m pip install --quiet --no-index --target installed dist/*.whl
          cd installed
          python -c 'import standin; assert standin.Standin().run("return 6 * 7;").value.expose() == 42'
      - uses: actions/upload-artifact@v5
        with:
          name: standin-${{ matrix.name }}
          path: dist/
          if-no-files-found: error
