"""Showing runs as they are now: status, log and watch."""
