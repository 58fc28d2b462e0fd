#!/usr/bin/env bash
# Builds the .deb, the .rpm and the tarball in dist/, or those that are named: deb, rpm, tar.
set -euo pipefail
# shellcheck source=packaging/freeze.sh
source "$(dirname "$0")/../freeze.sh"
umask 022

summary="System-tray meter for the speed and cost of Hermes Agent"
work=$root/build/linux
payload=$work/payload
app=$payload/opt/hermes-tray
# Both package managers sort 1.0~rc1 before 1.0.
package_version=$(sed -E 's/\.?(a|b|rc|dev)/~\1/' <<<"$version")

lay_out() {
    local share=$payload/usr/share
    rm -rf "$payload"
    mkdir -p "$payload/opt" "$payload/usr/bin" "$share/doc/hermes-tray"
    cp -a "$work/frozen/hermes-tray" "$app"
    chmod -R u=rwX,go=rX "$app"
    ln -s /opt/hermes-tray/hermes-tray "$payload/usr/bin/hermes-tray"
    install -Dm644 -t "$share/applications" packaging/linux/hermes-tray.desktop
    install -Dm644 assets/icon.svg "$share/icons/hicolor/scalable/apps/hermes-tray.svg"
    install -Dm644 -t "$share/icons/hicolor/256x256/apps" "$work/generated/hermes-tray.png"
    cat "$app"/_internal/licenses/* >"$share/doc/hermes-tray/copyright"
    mapfile -t binaries < <(find "$app" -type f \( -name '*.so' -o -name '*.so.*' -o -name hermes-tray \))
}

system_libraries() { # what the app links to and does not bring along
    comm -23 <(objdump -p "${binaries[@]}" | awk '$1 == "NEEDED" { print $2 }' | sort -u) \
        <(find "$app" -printf '%f\n' | sort -u)
}

oldest_glibc() {
    objdump -p "${binaries[@]}" | grep -oP '\bGLIBC_\K[0-9.]+' | sort -V | tail -n 1
}

debian_package_of() { # LIBRARY
    local package
    package=$(dpkg-query --search "*/$(uname -m)-linux-gnu/$1" | sed -n '1s/:.*//p') || {
        echo "Install the package that holds $1, so that the .deb can depend on it." >&2
        return 1
    }
    # Newer releases' renamed packages still provide the older names.
    echo "${package%t64}"
}

build_deb() {
    local tree=$work/deb architecture library packages=() depends
    architecture=$(dpkg --print-architecture)
    for library in $(system_libraries); do packages+=("$(debian_package_of "$library")"); done
    depends=$(printf '%s\n' "${packages[@]}" | sort -u | paste -sd, |
        sed "s/libc6/libc6 (>= $(oldest_glibc))/; s/,/, /g")
    rm -rf "$tree"
    cp -al "$payload" "$tree"
    mkdir "$tree/DEBIAN"
    cat >"$tree/DEBIAN/control" <<END
Package: hermes-tray
Version: $package_version
Architecture: $architecture
Maintainer: The Hermes Tray contributors <contributors@hermes-tray.invalid>
Section: utils
Priority: optional
Installed-Size: $(du -sk "$payload" | cut -f1)
Depends: $depends
Recommends: ca-certificates
Suggests: gnome-shell-extension-appindicator
Description: $summary
 The tray app, the hermes-tray command and the plugin that reports Hermes' calls.
END
    dpkg-deb --root-owner-group -Zzstd -z9 --build "$tree" \
        "dist/hermes-tray_${version}_$architecture.deb"
}

# Libraries are required by file name, because rpm distributions name their packages differently.
build_rpm() {
    local libraries
    libraries="$(system_libraries | sed 's/$/()(64bit)/' | paste -sd' ') glibc >= $(oldest_glibc)"
    rpmbuild --quiet -bb packaging/linux/rpm.spec \
        --define "_topdir $work/rpm" --define "_rpmdir $root/dist" \
        --define "_rpmfilename hermes-tray-$version.$(uname -m).rpm" \
        --define "app_version $package_version" --define "summary_line $summary" \
        --define "libraries $libraries" --define "payload $payload"
}

build_tar() {
    tar --owner=0 --group=0 --sort=name -C "$payload/opt" \
        -czf "dist/hermes-tray-$version-linux-$(uname -m).tar.gz" hermes-tray
}

(($#)) || set -- deb rpm tar
for format; do
    case $format in
    deb) need dpkg-deb objdump ;;
    rpm) need rpmbuild objdump ;;
    tar) need tar ;;
    *) echo "usage: $0 [deb] [rpm] [tar]" >&2 && exit 2 ;;
    esac
done
freeze linux
lay_out
for format; do "build_$format"; done
