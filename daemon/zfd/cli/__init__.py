"""The command line: one file a command. Commands import the rest when they run."""
