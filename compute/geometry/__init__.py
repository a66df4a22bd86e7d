"""Distances, neighbours and trees over plain arrays. No result is cached here."""
