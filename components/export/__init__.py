"""Writing a result to a file or a report."""
