"""What a path is, and what follows from reading, writing, deleting or sending it."""
