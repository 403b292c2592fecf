"""What meets the `Desk` protocol: one workspace, or several merged."""
