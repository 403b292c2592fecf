"""The verdict on a tool call, whatever runtime made it."""
