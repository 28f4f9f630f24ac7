"""Reading users' files and Python objects as tables."""
