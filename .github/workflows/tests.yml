name: Tests

on:
  pull_request:
  push:
    branches: [main, "release/**"]

permissions:
  contents: read

jobs:
  all:
    runs-on: ubuntu-latest
    container: debian:bookworm
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git
      - uses: mamba-org/setup-micromamba@v3 # .ci/run installs actionlint with it
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE" && bash .ci/run

  device:
    name: ${{ matrix.device }}${{ matrix.device != 'cpu' && ' (emulated)' || '' }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        device: [cpu, mlu, xpu]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install ".[all]"
      - run: paddle-ref docs check --device ${{ matrix.device }}
