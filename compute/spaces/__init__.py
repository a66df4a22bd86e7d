"""The spaces that rows are clustered and drawn in, and their neighbour graphs."""
