#!/usr/bin/env bash
# A wheel and an install from a git URL both work outside the checkout. Needs a package index,
# so it runs apart from the tests, which have no network.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
uv=$root/.tools/uv/bin/uv
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$uv" build --quiet --out-dir dist "$root"

# uv cannot fetch from a shallow clone, so the commit's files get a repository of their own.
git init --quiet repository
git -C "$root" archive HEAD | tar -x -C repository
git -C repository add --all --force
git -C repository -c user.name=test -c user.email=test@localhost commit --quiet -m "The checkout"

for source in dist/*.whl "git+file://$scratch/repository"; do
    home=$(mktemp -d -p "$scratch")
    export UV_TOOL_DIR=$home/tools UV_TOOL_BIN_DIR=$home/bin
    export HERMES_HOME=$home/hermes HERMES_TRAY_HOME=$home/tray
    "$uv" tool install --quiet --python "$root/.venv/bin/python" "$source"
    # 1,000 tokens at $3 and 2,000 at $15 per million.
    "$home/bin/hermes-tray" price --provider anthropic --model claude-sonnet-4-6 \
        --at 2026-10-14 --input 1000 --output 2000 --json | grep '"cost_usd": 0.033,' >/dev/null
    mkdir "$HERMES_HOME"
    echo 'plugins: {enabled: [hermes-tray]}' >"$HERMES_HOME/config.yaml"
    "$home/bin/hermes-tray" connect >/dev/null
    diff -r -x __pycache__ "$HERMES_HOME/plugins/hermes-tray" "$root/hook_bridge"
    status=0
    QT_QPA_PLATFORM=offscreen timeout 5 "$home/bin/hermes-tray" 2>"$home/errors" || status=$?
    if ((status != 124)) || grep Traceback "$home/errors"; then cat "$home/errors"; exit 1; fi
    echo "works when installed from ${source%%:*}"
done
