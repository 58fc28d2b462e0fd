"""Live sessions and session history."""
