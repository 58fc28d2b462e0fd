"""The background loop of the tray and of `collect`. Only the entry points import it."""
