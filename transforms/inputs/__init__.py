"""From paths to blocks of text: list the files, plan the work, and read each format."""
