"""What the Python API returns: a result to read, and a running app to look at."""
