"""The icon and its popup."""
