"""From a file, an upload or a frame to a typed table whose columns have roles."""
