"""Settings, and the other TOML files that people write."""
