"""Budgets, alerts and quotas. The app warns; it never stops the agent."""
