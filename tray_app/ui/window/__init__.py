"""The main window, and the process that it runs in."""
