# This may write, so it runs the default branch's code alone. A preview is data to it.
name: Publish preview

on:
  workflow_run:
    workflows: [Preview]
    types: [completed]

# One at a time for each branch that pull requests come from; different ones run side by side.
concurrency: >-
  publish-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

permissions:
  actions: read
  contents: write
  pages: write
  pull-requests: write

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.repository.default_branch }}
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install .
      - uses: actions/download-artifact@v8
        if: github.event.workflow_run.conclusion != 'skipped'
        continue-on-error: true # a failed build leaves none, and the next step says so
        with:
          name: preview
          path: ${{ runner.temp }}/preview
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - run: paddle-ref docs publish "$RUNNER_TEMP/preview"
        env:
          GITHUB_TOKEN: ${{ github.token }}
