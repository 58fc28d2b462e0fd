"""Hermes Tray: a meter for Hermes Agent."""

__version__ = "0.1.0"
