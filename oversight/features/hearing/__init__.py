"""The work of a hearing that needs files: its case, its packets and its deliverables."""
