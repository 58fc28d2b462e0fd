# build.sh defines app_version, summary_line, libraries and payload.
Name: hermes-tray
Version: %{app_version}
Release: 1
Summary: %{summary_line}
License: MIT AND LGPL-3.0-only
AutoReqProv: no
Requires: %{libraries}
Recommends: ca-certificates

# Stripping would damage the frozen program, and the bridge has to stay plain source.
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload w9.zstdio

%description
%{summary_line}.

%install
cp -a "%{payload}/." "%{buildroot}"

%files
/opt/hermes-tray
/usr/bin/hermes-tray
/usr/share/applications/hermes-tray.desktop
/usr/share/doc/hermes-tray
/usr/share/icons/hicolor/*/apps/hermes-tray.*
