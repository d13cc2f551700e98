# This runs the pull request's own code, so it gets no secret and may write nothing.
name: Preview

on:
  pull_request:
    types: [opened, reopened, synchronize, edited]

concurrency:
  group: preview-${{ github.event.number }}
  cancel-in-progress: true

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install ".[all]"
      # The command reads the target branch, the title and the description from the event's file.
      - run: paddle-ref docs preview --pr ${{ github.event.number }} --out "$RUNNER_TEMP/preview"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }} # a failed gate blocks the merge, not the preview
        with:
          name: preview
          path: ${{ runner.temp }}/preview
          retention-days: 3
