"""Clusterdeck: find groups in unlabelled data, and learn whether to believe them."""

from pathlib import Path

ROOT = Path(__file__).parent
