"""What the user's own folder remembers, out of agents' reach."""
