"""Tells the boss of requests and alarms, at the desk and away from it."""
