"""Finding waste, and checking what an AI claims."""
