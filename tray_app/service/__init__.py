"""The background loop, the features, ingestion and the workspace, each on a floor of its own."""
