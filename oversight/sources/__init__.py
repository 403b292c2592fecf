"""Readers of other tools' files. They never write those files or take their locks."""
