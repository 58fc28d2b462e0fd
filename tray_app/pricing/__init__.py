"""Routes, rate sources and the price of a call."""
