"""`oversight probe`: drives a runtime's client through the ladder. Start at `prober.py`."""
