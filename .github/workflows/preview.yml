# This runs the pull request's own code, so it gets no secret and may write nothing.
name: Preview

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, closed]

concurrency:
  group: preview-${{ github.event.number }}
  cancel-in-progress: true

permissions:
  contents: read

jobs:
  build:
    # Closing builds nothing. But the end of this run starts "Publish preview", which cleans up.
    if: github.event.action != 'closed'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install ".[all]"
      # The command reads the target branch, the title and the description from the event's file.
      - run: paddle-ref docs preview --pr ${{ github.event.number }} --out "$RUNNER_TEMP/preview"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }} # a failed gate blocks the merge, not the preview
        with:
          name: preview
          path: ${{ runner.temp }}/preview
          retention-days: 3
