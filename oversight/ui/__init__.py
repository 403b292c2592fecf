"""The dashboard: the only Textual code."""
