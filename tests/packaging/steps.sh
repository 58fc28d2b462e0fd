# shellcheck shell=bash disable=SC2154
# Sourced by the checks of the installers.
# shellcheck source=packaging/freeze.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../packaging/freeze.sh"

shots=$root/build/screenshots
mkdir -p "$shots"

ok() { echo "ok: $*"; }
fail() { echo "FAILED: $*" >&2 && exit 1; }

wait_for() { # WHAT COMMAND...
    local what=$1 deadline=$((SECONDS + 90))
    shift
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "no $what after 90 s"
        sleep 0.2
    done
}

window_named() { xdotool search --onlyvisible --name "^$1\$"; }

screenshot() { # NAME: in the desktop rig, once the screen has settled
    sleep 2
    rig-shot "$shots/$1.png"
}
