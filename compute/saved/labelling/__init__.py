"""Giving new rows the clusters of an analysis. It starts at labeller.py."""
