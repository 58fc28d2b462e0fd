"""The icon, the menu and the popup."""
