"""Recorded calls under another configuration."""
