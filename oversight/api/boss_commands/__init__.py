"""The handlers of the boss's commands. `api/commands/boss.py` declares them."""
