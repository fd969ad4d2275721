"""The shell around a job that makes it a command: flags, messages, signals and exit status."""
