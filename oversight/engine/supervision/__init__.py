"""Runs a process that obeys its run."""
