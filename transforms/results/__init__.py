"""A result on disk: its part files, its summary, and the commit that makes it appear at once."""
