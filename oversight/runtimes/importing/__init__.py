"""Turns past transcripts into finished runs."""
