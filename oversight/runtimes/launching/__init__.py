"""Starts a runtime's client unattended, and follows its session to the end."""
