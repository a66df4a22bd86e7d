"""Rolling rows up by an id, as order lines into customers."""
