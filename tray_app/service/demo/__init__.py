"""Generated sample data, for `hermes-tray demo`."""
