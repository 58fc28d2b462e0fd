"""What to change, from detectors and from the user's model."""
