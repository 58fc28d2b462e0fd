"""Writes. Each takes a `Transaction`, which keeps the rollups in step."""
