"""What every step stands on: the configuration, caching by content, and threads."""
