"""The widgets of the main screen, and where each goes."""
