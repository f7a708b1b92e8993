name: CI
on:
  push:
  pull_request:
  workflow_dispatch:
  schedule:
    - cron: '17 3 * * *'
permissions:
  contents: read
jobs:
  test:
    if: github.event_name != 'schedule'
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - if: runner.os != 'Windows'
        run: bash .ci/run
      # The real-host tests script the agent's bash tool, which a Windows host does not have.
      - if: runner.os == 'Windows'
        run: |
          pip install -c requirements.lock -e ".[dev]"
          pytest --ignore tests/real_host
  versions:
    if: github.event_name != 'schedule'
    strategy:
      fail-fast: false
      matrix:
        libraries: [lowest, newest]
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: bash .ci/versions ${{ matrix.libraries }}
  # The host and browser tests on DSH's latest npm release. This job has not been run yet.
  latest-dsh:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      KEINE_DSH: dsh
      KEINE_REQUIRE_BROWSER: '1'
      CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - run: npm install --global @deepseek-ai/dsh@latest
      - run: pip install -c requirements.lock -e ".[dev]"
      - run: pytest tests/real_host tests/window tests/bridge
