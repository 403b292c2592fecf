"""Keys, signatures, and whose count."""
