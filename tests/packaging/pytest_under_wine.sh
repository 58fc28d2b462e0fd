#!/usr/bin/env bash
# Runs tests on Windows Python under Wine: the bridge's and the collector's, or those named.
# usage: pytest_under_wine.sh [PYTEST_ARGUMENT...]
set -euo pipefail
# shellcheck source=tests/packaging/steps.sh
source "$(dirname "$0")/steps.sh"
# shellcheck source=packaging/windows/wine.sh
source packaging/windows/wine.sh
trap 'wineserver --kill || true' EXIT

prepare_wine
# Apart from the build's packages, so that PyInstaller cannot pick up a development tool.
install_dependencies --target "$windows/test-packages" "${for_windows[@]}" --group dev
shopt -s nullglob
(($#)) || set -- tests/{hook_bridge,service,ledger,hermes,system}/test_*.py
PYTHONPATH="Z:$windows/test-packages" QT_QPA_PLATFORM=offscreen \
    windows_python -m pytest -m "not end_to_end" -p no:cacheprovider "$@"
