"""What the app does for its user. A feature has the same name in every layer."""
