"""Exact distances, neighbours and trees over plain arrays. Nothing here is cached."""
