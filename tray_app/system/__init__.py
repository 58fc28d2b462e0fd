"""Paths, settings, locks and what differs between operating systems."""
