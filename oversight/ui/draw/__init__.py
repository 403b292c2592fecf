"""Pure functions from views to lines. They know no widget and keep no state."""
