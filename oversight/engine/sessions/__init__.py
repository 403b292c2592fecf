"""Which run a session or an agent works in, and what became of its turn."""
