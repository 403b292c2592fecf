"""What each family of programs does with its arguments. Loaded on demand."""
