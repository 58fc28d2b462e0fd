# shellcheck shell=bash disable=SC2154
# Sourced after freeze.sh: a Windows Python under Wine, made once and kept in the cache.

windows=$cache/windows
export WINEPREFIX=$windows/prefix WINEDEBUG=-all
# With winedbg enabled, a crash would wait for ever on a dialog.
export WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase,mscms=n,b'
for_windows=(--python-version 3.11 --python-platform x86_64-pc-windows-msvc --only-binary :all:)

piped() { # COMMAND...: under Wine, Python starts only if its standard streams are pipes
    "$@" < <(:) 2>&1 | cat
    return "${PIPESTATUS[0]}"
}

windows_python() { # ARGUMENT...
    WINEPATH="Z:$windows/python;Z:$windows/python/Library/bin" \
        piped wine "$windows/python/python.exe" "$@"
}

prepare_wine() {
    need wine micromamba uv x86_64-w64-mingw32-ld
    # Python 3.12 calls a function of propsys.dll that Wine 8 lacks.
    conda_for_windows python python=3.11
    conda_for_windows icu icu=78
    install_dependencies --target "$windows/python/Lib/site-packages" "${for_windows[@]}" \
        -r packaging/requirements.txt
    if [[ ! -e $WINEPREFIX/ready ]]; then
        DISPLAY='' wineboot --init
        DISPLAY='' wine winecfg -v win10
        wineserver --wait
        touch "$WINEPREFIX/ready"
    fi
    add_missing_libraries
}

conda_for_windows() { # FOLDER PACKAGE
    [[ -d $windows/$1 ]] ||
        micromamba create -qy -p "$windows/$1" --platform win-64 -c conda-forge "$2"
}

imported_from() { # DLL FILE
    x86_64-w64-mingw32-objdump -p "$2" |
        sed -n "/DLL Name: $1/I,/^\$/p" | awk '$1 ~ /^[0-9a-f]+$/ { print $NF }'
}

# Windows 10 has these, and Wine 8 has not, or only in part. None of them gets into the app.
add_missing_libraries() (
    qt=$windows/python/Lib/site-packages/PySide6
    system=$WINEPREFIX/drive_c/windows/system32
    mkdir -p "$windows/stand-ins" && cd "$windows/stand-ins" || exit
    {
        echo EXPORTS
        imported_from icuuc.dll "$qt/Qt6Core.dll" | sed 's/.*/& = icuuc78.&_78/'
    } >icuuc.def
    {
        echo EXPORTS
        imported_from mscms.dll "$qt/plugins/platforms/qwindows.dll" | sed 's/$/ = refuse/'
    } >mscms.def
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >bcryptprimitives.def
    printf '.globl refuse\nrefuse: xor %%eax, %%eax\nret\n' | x86_64-w64-mingw32-as -o refuse.o
    x86_64-w64-mingw32-ld --shared -e 0 -o icuuc.dll icuuc.def
    x86_64-w64-mingw32-ld --shared -e 0 -o mscms.dll refuse.o mscms.def
    x86_64-w64-mingw32-ld --shared -e 0 -o bcryptprimitives.dll bcryptprimitives.def
    cp --remove-destination ./*.dll "$windows/python/ucrtbase.dll" \
        "$windows"/icu/Library/bin/icu{uc,dt}78.dll "$system"
)
