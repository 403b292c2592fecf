"""Reads transcripts, whichever runtime wrote them."""
