"""Which session the popup shows."""

LATEST, ALL_LIVE = "latest", "all"
Selection = int | str
"""A session's key, LATEST or ALL_LIVE."""
