name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint constraints.txt --editable ".[test]"
      - run: ruff check .
      - run: ruff format --check .
      - run: mypy
      - run: lint-imports
      - name: Test the kernels with bounds checks
        run: pytest -q --numprocesses auto --bounds-checks tests/fitness tests/models/test_fcm.py

  tests:
    name: ${{ matrix.os }}, ${{ matrix.versions }} versions
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.11", versions: pinned, pip: --constraint constraints.txt}
          - {os: macos-latest, python: "3.11", versions: pinned, pip: --constraint constraints.txt}
          - {os: windows-latest, python: "3.11", versions: pinned, pip: --constraint constraints.txt}
          - {os: ubuntu-latest, python: "3.11", versions: lowest, pip: --constraint lowest.txt}
          - {os: ubuntu-latest, python: "3.13", versions: newest, pip: ""}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install OpenMP, which XGBoost needs
        if: runner.os == 'macOS'
        run: brew install libomp
      - if: matrix.versions == 'lowest'
        run: python .ci/lowest_versions.py lowest.txt
      - run: python -m pip install ${{ matrix.pip }} --editable ".[test]"
      - run: pytest -q --numprocesses auto
      - run: fsrun run configs/smoke.yaml --out build/smoke
