"""Everything on disk: journals, checkpoints, keys and settings."""
