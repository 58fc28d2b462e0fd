"""The Qt interface."""

import builtins
import importlib

# PySide hooks every later import, and reads and keeps each module's source to see whether it asks
# for a `__feature__`. None here does, and the hook costs a tenth of the start and megabytes.
_plain_import = builtins.__import__
importlib.import_module("PySide6.QtCore")
builtins.__import__ = _plain_import
