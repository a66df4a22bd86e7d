"""What a method gives to be played one step at a time, as the textbook tells it, on a few points in a plane."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from clusterdeck.compute.spaces.space import Space

UNSEEN = -2
MOST_ROWS = 400


@dataclass(frozen=True)
class Frame:
    text: str
    labels: np.ndarray  # -1 is noise, UNSEEN not yet decided
    hollow: np.ndarray | None = None  # border points, or unsure ones
    focus: list[int] = field(default_factory=list)  # the rows in hand
    centres: np.ndarray | None = None
    covariances: list[np.ndarray] = field(default_factory=list)
    merges: int = 0


@dataclass(frozen=True)
class Animation:
    runs: Callable[[Space, dict[str, Any]], list[list[Frame]]]  # from resolved values: one for each start
    most_rows: int = MOST_ROWS
