"""Formats, and every screen and document as plain data."""
