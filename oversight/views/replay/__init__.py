"""A run at any earlier moment: the same fold, stopped sooner. It writes to no workspace."""
