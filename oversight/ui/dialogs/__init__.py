"""The dialogs. None of this loads until one opens."""
