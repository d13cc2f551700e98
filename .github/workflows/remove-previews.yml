# Closing a pull request that has a merge conflict starts no workflow, so this looks once a day.
# It is a file of its own, as GitHub switches a scheduled workflow off after 60 quiet days.
name: Remove previews

on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

concurrency: remove-previews

permissions:
  contents: write
  pages: write
  pull-requests: write

jobs:
  remove:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install .
      - run: paddle-ref docs publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
