"""Which tests a check ran and passed, from its runner's report, compared with the start."""
