"""Tokens, suggestions and replay in words."""
