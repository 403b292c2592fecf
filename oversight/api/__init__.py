"""What every face can do. The command line, the dashboard and the demo import only this."""
