name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - uses: actions/cache@v5
        with:
          path: data
          key: data-${{ hashFiles('mldf/datasets/files.csv', 'config/regression.yaml') }}
      # It installs Chromium with apt if that is missing, for the tests of the report's page.
      - run: .ci/run
