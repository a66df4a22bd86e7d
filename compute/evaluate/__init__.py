"""Describing and judging clusterings, whatever their method."""
