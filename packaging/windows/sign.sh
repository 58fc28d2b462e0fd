#!/usr/bin/env bash
# Signs each FILE with the PKCS #12 certificate in WINDOWS_CERTIFICATE_FILE.
set -euo pipefail
password=${WINDOWS_CERTIFICATE_PASSWORD:-}
timestamp=${WINDOWS_TIMESTAMP_URL:-}

for file; do
    if [[ $OSTYPE == linux* ]]; then
        osslsigncode sign -h sha256 -pkcs12 "$WINDOWS_CERTIFICATE_FILE" -pass "$password" \
            ${timestamp:+-ts "$timestamp"} -in "$file" -out "$file.signed"
        mv "$file.signed" "$file"
    else
        signtools=("/c/Program Files (x86)/Windows Kits/10/bin"/*/x64/signtool.exe)
        # Git Bash would take the options for paths.
        MSYS2_ARG_CONV_EXCL='*' "${signtools[-1]}" sign /fd sha256 \
            /f "$(cygpath -aw "$WINDOWS_CERTIFICATE_FILE")" ${password:+/p "$password"} \
            ${timestamp:+/tr "$timestamp" /td sha256} "$(cygpath -aw "$file")"
    fi
done
