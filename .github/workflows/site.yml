name: Site

on:
  push:
    branches: [main, "release/**"]

concurrency: site-${{ github.ref }}

permissions:
  contents: write
  pages: write

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install ".[all]"
      - run: paddle-ref docs build --out _build/html --version="$GITHUB_REF_NAME"
      - run: paddle-ref docs publish _build/html
        env:
          GITHUB_TOKEN: ${{ github.token }}
