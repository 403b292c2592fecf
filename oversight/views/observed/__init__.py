"""Other tools' runs, as their sources report them."""
