"""Health in words and as JSON."""
