"""The dashboard's process: its garbage collector and its terminal."""
