"""Alarms that need no set-up. They judge recorded calls, never imports."""
