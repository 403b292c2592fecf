"""Puts our hooks into a runtime's settings, checks them, and takes them out."""
