#!/usr/bin/env bash
# Runs PROGRAM's demo under a headless sway and opens the popup from the bar's tray.
# usage: dbus-run-session popup_on_wayland.sh PROGRAM
set -euo pipefail
# shellcheck source=tests/packaging/steps.sh
source "$(dirname "$0")/steps.sh"

folder=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$folder"' EXIT
unset DISPLAY WAYLAND_DISPLAY QT_QPA_PLATFORM HERMES_HOME HERMES_TRAY_HOME
export HOME=$folder XDG_RUNTIME_DIR=$folder XDG_SESSION_TYPE=wayland LANG=C.UTF-8
export SWAYSOCK=$folder/sway.socket
cat >"$folder/config" <<'END'
xwayland disable
output * resolution 1280x800
bar {
    position top
}
END

# Sway does not run as root.
WLR_BACKENDS=headless WLR_RENDERER=pixman WLR_LIBINPUT_NO_DEVICES=1 \
    unshare --map-user=1000 --map-group=1000 sway --config "$folder/config" >"$folder/log" 2>&1 &

watcher() { # PROPERTY
    dbus-send --print-reply=literal --dest=org.kde.StatusNotifierWatcher /StatusNotifierWatcher \
        org.freedesktop.DBus.Properties.Get string:org.kde.StatusNotifierWatcher "string:$1"
}
has_tray() { watcher IsStatusNotifierHostRegistered | grep true; }
icon() { watcher RegisteredStatusNotifierItems | grep -oE ':[0-9.]+|org\.[A-Za-z0-9.-]+'; }
has_window() { swaymsg -t get_tree | grep -F "\"name\": \"$1\""; }

wait_for "tray" has_tray
WAYLAND_DISPLAY=wayland-1 "$1" demo &
export WAYLAND_DISPLAY=wayland-1
wait_for "icon" icon
wait_for "window" has_window "Hermes Tray (sample data)"
# What the bar sends for a click; a headless seat has no pointer to click with.
dbus-send --print-reply --dest="$(icon)" /StatusNotifierItem \
    org.kde.StatusNotifierItem.Activate int32:1260 int32:10 >/dev/null
wait_for "popup" has_window "Hermes Tray"
sleep 3
grim "$shots/wayland-popup.png"
has_window "Hermes Tray" >/dev/null || fail "the popup closed by itself"
[[ $(swaymsg -t get_tree) == *'"app_id": "hermes-tray"'* ]] || fail "not the desktop entry's id"
kill $! && wait $!
ok "the popup opens under Wayland"
