"""Attribution, replay and suggestions over the ledger."""
