"""Journals, and what is kept beside them."""
