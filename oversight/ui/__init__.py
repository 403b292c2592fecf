"""The dashboard: the only Textual code."""

import os

# In kitty's key mode, iTerm2 loses what an input method types. Textual reads this as it loads.
os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
# After a paint, Textual lets up to two frames pass before the next. It paints only what changed.
os.environ.setdefault("TEXTUAL_FPS", "200")
