"""Work with side effects beyond the journal."""
