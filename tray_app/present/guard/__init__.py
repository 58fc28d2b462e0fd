"""Budgets, alerts and quotas in words and as JSON."""
