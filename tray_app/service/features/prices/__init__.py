"""The user's own prices, and updating the rate table."""
