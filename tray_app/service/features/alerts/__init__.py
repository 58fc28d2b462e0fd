"""Raising alerts, and the stored ones."""
