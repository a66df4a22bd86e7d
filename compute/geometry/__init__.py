"""Exact distances, neighbours and trees over plain arrays. No result is cached here.

Numba notices a change only in a kernel's own file. After editing one that others call, empty its cache folder.
"""
