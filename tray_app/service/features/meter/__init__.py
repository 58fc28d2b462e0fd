"""The figures of this moment."""
