"""Keeps `watch --everywhere` running, under systemd or launchd."""
