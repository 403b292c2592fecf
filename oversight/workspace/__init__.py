"""The one door: read state, submit an action, follow changes."""
