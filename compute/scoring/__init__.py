"""A fit, its scores, and sweeps of many fits. Methods use these to choose their own settings."""
