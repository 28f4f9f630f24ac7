"""The `bolt` command: thin shells over the Python API."""
