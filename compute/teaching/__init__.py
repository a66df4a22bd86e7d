"""Lessons, and the algorithms step by step."""
