"""Follows a workspace as it changes. Start at `monitor.py`."""
