"""Moot-court records: a folder of hash-chained events that a clerk script keeps."""
