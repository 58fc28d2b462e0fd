"""The SQLite ledger: schema, writes and queries."""
