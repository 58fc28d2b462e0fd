"""Takes journals, Hermes' totals and prices into the ledger. It knows of no feature."""
