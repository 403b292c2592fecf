"""The terminal desk of one person who answers for a team of AI agents.

The command line, its JSON and the files are public. These modules are internal.
"""

__version__ = "0.2.0"
