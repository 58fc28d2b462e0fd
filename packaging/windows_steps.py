"""What the Windows installer has the installed program do: `--installer-step NAME`.

NSIS cuts a text off at 1,024 characters, which would destroy a long PATH, and cannot list
processes without a third-party plugin.
"""

import ctypes
import ntpath
import os
import sys
from pathlib import Path

import psutil

# installer.nsi starts the tray again after an upgrade when it sees this exit status.
TRAY_WAS_RUNNING = 10
EXIT_PATIENCE_MS = 10_000
_TERMINATE_QUERY_AND_WAIT = 0x0001 | 0x1000 | 0x100000


def path_with(path: str, folder: str) -> str:
    if path_without(path, folder) != path:
        return path
    # After a closing semicolon this leaves an empty entry, so that removal restores the text.
    return f"{path};{folder}" if path else folder


def path_without(path: str, folder: str) -> str:
    def plain(entry: str) -> str:
        return ntpath.normcase(ntpath.expandvars(entry.strip('"'))).rstrip("\\")

    return ";".join(entry for entry in path.split(";") if plain(entry) != plain(folder))


def run(step: str) -> int:
    folder = Path(sys.executable).parent
    if step == "stop":
        return TRAY_WAS_RUNNING if "hermes-tray-gui.exe" in _stop_programs(folder) else 0
    import winreg

    edit = {"add-to-path": path_with, "remove-from-path": path_without}[step]
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            path, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            path, kind = "", winreg.REG_EXPAND_SZ
        if edited := edit(path, str(folder)):
            winreg.SetValueEx(key, "Path", 0, kind, edited)
        elif path:
            winreg.DeleteValue(key, "Path")
    return 0


def _stop_programs(folder: Path) -> list[str]:
    """End this installation's other processes, and name them. The ledger survives a kill."""
    kernel = ctypes.WinDLL("kernel32")
    kernel.OpenProcess.restype = ctypes.c_void_p
    stopped = []
    for pid in set(psutil.pids()) - {os.getpid()}:
        process = ctypes.c_void_p(kernel.OpenProcess(_TERMINATE_QUERY_AND_WAIT, False, pid))
        if not process:
            continue
        # psutil's `exe()` would do on Windows, but fails under Wine, where this is tested.
        image, length = ctypes.create_unicode_buffer(32_768), ctypes.c_ulong(32_768)
        kernel.QueryFullProcessImageNameW(process, 0, image, ctypes.byref(length))
        program = Path(image.value)
        if program.name.startswith("hermes-tray") and program.parent.resolve() == folder.resolve():
            kernel.TerminateProcess(process, 0)
            kernel.WaitForSingleObject(process, EXIT_PATIENCE_MS)
            stopped.append(program.name)
        kernel.CloseHandle(process)
    return stopped
