"""Programs for those who work on this project. They are not installed."""

import logging

logging.basicConfig(handlers=[logging.NullHandler()])  # Importing Beam logs a false alarm.
