"""Signs the boss's decisions, and deals with the keys behind them."""
