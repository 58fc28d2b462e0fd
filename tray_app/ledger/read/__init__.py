"""Queries. None of them changes the ledger."""
