"""Suggestions in words and as JSON."""
