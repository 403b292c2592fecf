"""Colours, and what the terminal can show."""
