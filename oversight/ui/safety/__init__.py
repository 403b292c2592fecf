"""Keeps stray typing, a held key or a paste from deciding anything."""
