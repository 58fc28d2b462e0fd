"""The window's pages, and the command line's tables."""
