"""What the dashboard remembers from one view to the next."""
