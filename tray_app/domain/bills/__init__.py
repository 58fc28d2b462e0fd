"""A provider's bill, and why it differs from the ledger."""
