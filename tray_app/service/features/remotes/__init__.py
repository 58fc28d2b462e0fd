"""Hermes on other machines, followed through ssh."""
