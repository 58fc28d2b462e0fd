"""Pricing the ledger, and the user's own prices."""
