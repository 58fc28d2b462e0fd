"""Takes journals and Hermes' running totals into the ledger."""
