name: Test against Hermes' main branch

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:
    inputs:
      ref:
        description: A branch, tag or commit of Hermes
        default: main

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  upstream:
    runs-on: ubuntu-24.04
    container:
      image: python:3.11-bookworm
      # The tests make their own network and mount namespaces.
      options: --privileged
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          path: tray
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          repository: NousResearch/hermes-agent
          ref: ${{ inputs.ref || 'main' }}
          path: hermes
          persist-credentials: false
      - run: tray/.ci/setup --tests
      # uv fetches the Python that Hermes asks for, and the versions in Hermes' lock file.
      - name: Install Hermes
        working-directory: hermes
        run: |
          ../tray/.tools/uv/bin/uv sync --frozen --compile-bytecode --extra mcp --extra anthropic
          ../tray/.tools/uv/bin/uv pip install aiohttp
          echo "Hermes at commit $(git rev-parse HEAD)" >>"$GITHUB_STEP_SUMMARY"
      - name: Run every scenario on it
        run: |
          export HERMES_TRAY_TEST_HERMES=$PWD/hermes/.venv/bin/hermes
          tray/.ci/test tests/end_to_end -k further -rs --record "$PWD/recordings"
      - name: Keep what Hermes told its plugins
        if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: recordings
          path: recordings
