"""Writing: runs, sessions, the hook's gate and the boss's decisions."""
