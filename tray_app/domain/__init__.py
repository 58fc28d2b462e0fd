"""Records and pure arithmetic. Imports nothing else of ours."""
