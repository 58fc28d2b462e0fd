"""The collector and the use cases."""
