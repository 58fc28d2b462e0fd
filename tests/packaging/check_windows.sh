#!/usr/bin/env bash
# Builds the Windows installer, then installs, runs, upgrades and removes it under Wine.
# usage: check_windows.sh [--no-build]
set -euo pipefail
# shellcheck source=tests/packaging/steps.sh
source "$(dirname "$0")/steps.sh"
# shellcheck source=packaging/windows/wine.sh
source packaging/windows/wine.sh

if [[ ${1:-} != --in-rig ]]; then
    [[ ${1:-} == --no-build ]] || packaging/windows/build.sh
    HERMES_TRAY_BUILD_CACHE=$cache .ci/isolated \
        tests/rigs/desktop.sh --tray xembed -- tests/packaging/check_windows.sh --in-rig
    exit
fi

cp -a "$WINEPREFIX" "$RIG_DIR/prefix"
export WINEPREFIX=$RIG_DIR/prefix
trap 'wineserver --kill || true' EXIT
wineserver --persistent
# Wine's services would hold on to the first pipe that they inherit.
wineboot >/dev/null 2>&1
unset QT_QPA_PLATFORM HERMES_HOME HERMES_TRAY_HOME

installer=dist/hermes-tray-$version-setup.exe
profile=$WINEPREFIX/drive_c/users/$(id -un)
app="$profile/AppData/Local/Programs/Hermes Tray"
data=$profile/AppData/Local/hermes-tray
shortcut="$profile/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Hermes Tray.lnk"
windows_app="C:\\users\\$(id -un)\\AppData\\Local\\Programs\\Hermes Tray"
current='HKCU\Software\Microsoft\Windows\CurrentVersion'

value() { wine reg query "$1" /v "$2" 2>/dev/null | tr -d '\r' | sed -n 's/.*REG_[A-Z_]* *//p'; }
set_value() { wine reg add "$1" /v "$2" /t REG_EXPAND_SZ /d "$3" /f >/dev/null; }
hermes_tray() { piped wine "$app/hermes-tray.exe" "$@"; }
tray_pid() { head -n 1 "$data/tray.lock"; }
tray_replaced() { [[ $(tray_pid) =~ ^[0-9]+$ && $(tray_pid) != "$1" ]]; }

# Longer than the 1,024 characters that NSIS can hold.
own_path="%USERPROFILE%\\bin$(printf ';C:\\tools\\number-%s' {1..70})"
set_value 'HKCU\Environment' Path "$own_path"
wine "$installer" /S
[[ -f $shortcut ]] || fail "no Start menu entry"
[[ $(value 'HKCU\Environment' Path) == "$own_path;$windows_app" ]] || fail "PATH after installing"
[[ $(value "$current\\Uninstall\\HermesTray" DisplayVersion) == "$version" ]] || fail "not listed"
ok "installed, with a Start menu entry and on PATH"

windows_python tests/packaging/smoke.py "$windows_app\\hermes-tray.exe" \
    --tray "$windows_app\\hermes-tray-gui.exe"

mkdir -p "$profile/AppData/Local/hermes"
hermes_tray config set currency.code EUR
wine start /unix "$shortcut" >/dev/null 2>&1
wait_for "Connect dialog" window_named "Connect to Hermes"
screenshot windows-first-start
xdotool windowactivate --sync "$(window_named "Connect to Hermes")" key Escape
rig-click
wait_for popup window_named "Hermes Tray"
screenshot windows-popup
ok "the Start menu entry starts the tray, and a click on its icon opens the popup"

set_value "$current\\Run" "Hermes Tray" "$windows_app\\hermes-tray-gui.exe"
set_value "$current\\Run" Another another.exe
touch "$app/_internal/older.dll"
before=$(tray_pid)
wine "$installer" /S >/dev/null 2>&1
wait_for "restarted tray" tray_replaced "$before"
[[ ! -e $app/_internal/older.dll ]] || fail "the upgrade left an older file"
[[ $(value 'HKCU\Environment' Path) == "$own_path;$windows_app" ]] || fail "PATH after upgrading"
[[ $(value "$current\\Run" "Hermes Tray") ]] || fail "the upgrade turned off start at login"
[[ $(hermes_tray config get currency.code) == *EUR* ]] || fail "the upgrade lost a setting"
ok "upgraded while running, and started again"

wine "$app/uninstall-hermes-tray.exe" /S
is_unlisted() { ! wine reg query "$current\\Uninstall\\HermesTray"; }
wait_for "end of the removal" is_unlisted
[[ ! -e $app && ! -e $shortcut ]] || fail "files are left: $(ls "$app")"
[[ $(value 'HKCU\Environment' Path) == "$own_path" ]] || fail "PATH after removing"
[[ -z $(value "$current\\Run" "Hermes Tray") ]] || fail "start at login is left"
[[ $(value "$current\\Run" Another) ]] || fail "another program's start at login is gone"
[[ -s $data/ledger.db && -s $data/settings.toml ]] || fail "the user's data is gone"
ok "removed while running, and the user's data is kept"
