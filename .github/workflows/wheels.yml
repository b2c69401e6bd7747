name: Wheels

on:
  push:
    tags: ["v*"]
  pull_request:
    paths: [".github/workflows/wheels.yml", "native/**", "pyproject.toml", "scripts/check_install.py", "scripts/check_openmp.py"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # cibuildwheel also runs scripts/check_install.py on each wheel. See pyproject.toml.
  build:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025, windows-11-arm]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install cibuildwheel==4.4.0
      - run: python -m cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v6
        with:
          name: wheels-${{ matrix.os }}
          path: dist/*.whl

  # The tests that touch the system or hold the engines equal, where PyPI has PyTorch
  test:
    needs: build
    if: ${{ !cancelled() }}
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v6
        with:
          name: wheels-${{ matrix.os }}
          path: dist
      - run: python -m pip install uv
      - run: >-
          uv pip install --system --torch-backend cpu dist/*-cp313-*.whl
          hypothesis lxml openpyxl pandas pytest rapidfuzz xlsxwriter
      - name: Remove the sources, which would hide the wheel
        run: rm -r stsnn
      - name: Check that FAISS and PyTorch can share a process
        run: python scripts/check_openmp.py
      - run: >-
          python -m pytest tests/test_promises.py tests/runtime/test_native_engine.py
          tests/files tests/search tests/storage
          tests/cli/test_{dedupe,match_files,outputs,resume,score,spreadsheets,windows}.py

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v6
        with:
          name: sdist
          path: dist/*.tar.gz
