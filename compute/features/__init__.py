"""From typed columns to the numbers that are clustered. Each kind of column has a file."""
