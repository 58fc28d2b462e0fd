"""Showing and withdrawing notifications."""
