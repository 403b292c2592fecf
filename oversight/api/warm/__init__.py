"""Answers hooks from a process that has everything loaded, while a desk is open.

Nothing depends on it: until a hook has handed over its whole payload, it can do the work itself.
"""
