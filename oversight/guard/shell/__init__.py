"""Parses and walks a shell script."""
