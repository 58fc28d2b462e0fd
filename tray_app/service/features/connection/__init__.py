"""Connecting the bridge to Hermes."""
