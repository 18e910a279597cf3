#!/usr/bin/env bash
# Put Python for Windows and calfold's libraries in a folder, for tests/workflow/test_windows.py:
#     bash tests/workflow/set-up-wine.sh FOLDER && CALFOLD_WINE=FOLDER pytest tests/workflow/test_windows.py
# It needs micromamba, uv, and Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32.
set -euo pipefail
folder=$(realpath -m "$1")
python="$folder/Python 3.11"  # 3.12 makes a call that Wine 8 lacks
mkdir -p "$folder"
rm -rf "$python" "$folder/python" "$folder/prefix" "$folder/conda"

micromamba create --yes --quiet --prefix "$folder/conda" --platform win-64 --channel conda-forge python=3.11
mv "$folder/conda" "$python"
uv pip install --quiet --python-platform windows --python-version 3.11 --link-mode copy \
  --target "$python/Lib/site-packages" --requirements "$(dirname "$0")/../../pyproject.toml"

# Extensions written in Rust take their random bytes from a library that Wine 8 lacks.
x86_64-w64-mingw32-gcc -shared -o "$python/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN WINAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
C

export WINEPREFIX=$folder/prefix WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml='
wine winecfg -v win10
wine "$python/python.exe" -c "import numpy, pydantic, snakemake" </dev/null 2>&1 | cat

# Written last, so that the test skips unless all went well.
cat > "$folder/python" <<SH
#!/bin/sh
export WINEPREFIX="$WINEPREFIX" WINEDEBUG=$WINEDEBUG WINEDLLOVERRIDES="$WINEDLLOVERRIDES"
exec wine "$python/python.exe" "\$@"
SH
chmod +x "$folder/python"
