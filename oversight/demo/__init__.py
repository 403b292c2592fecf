"""A scripted team that uses only the public commands."""
