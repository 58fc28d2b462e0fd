"""Sessions as tables, charts and JSON."""
