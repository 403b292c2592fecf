"""Answers a runtime's hook. Start at `respond.py`."""
