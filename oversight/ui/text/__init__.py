"""Styled lines of text, which everything on screen is made of."""
