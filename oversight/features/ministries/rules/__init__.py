"""Pure rules that a pipeline switches on, each with a table of its name."""
