"""From settings to the steps that they stand for. Pages, exports, the command and the Python API start here."""
