# Tests every change. Once the variable TOOLHOST_SERVER and the secret TOOLHOST_API_KEY are set in the
# repository's settings, it also pushes the main branch to that site.
name: toolhost

on:
  pull_request:
  push:
    branches: [main]

concurrency: toolhost-${{ github.ref }}

permissions:
  contents: read

jobs:
  tools:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # A push overwrites only what was pushed from a commit in its history.
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # The variable TOOLHOST_SOURCE says where your toolhost comes from: a git+https URL, or a wheel's.
      - run: pip install "${SOURCE:?Set the variable TOOLHOST_SOURCE}"
        env:
          SOURCE: ${{ vars.TOOLHOST_SOURCE }}
      - run: toolhost test . --junit "$RUNNER_TEMP/toolhost.xml"
      - if: github.event_name == 'push' && vars.TOOLHOST_SERVER != ''
        run: toolhost push . --yes --server "$SERVER"
        env:
          SERVER: ${{ vars.TOOLHOST_SERVER }}
          TOOLHOST_API_KEY: ${{ secrets.TOOLHOST_API_KEY }}
