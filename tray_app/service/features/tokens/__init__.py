"""Where the tokens go."""
