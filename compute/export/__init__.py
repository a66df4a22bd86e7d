"""Results as files and as JSON."""
