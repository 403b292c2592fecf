"""What the working tree holds, saved and restored."""
