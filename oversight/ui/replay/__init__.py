"""The dashboard at an earlier moment. None of this loads until a replay begins."""
