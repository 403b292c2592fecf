"""Setting up and testing a workspace, its keys and its runtimes."""
