"""What a clustering method declares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.scoring.sweeps import Grid
from clusterdeck.compute.settings.declarations import Setting
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted

Values = dict[str, Any]  # a method's settings by their short names, None for auto, with `seed`


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    page: str  # a link to this path means this method
    about: str
    settings: tuple[Setting, ...]  # those that change a fit first, then those of its sweep and page
    resolve: Callable[
        [Space, Values], Values
    ]  # the settings that decide the fit, with `auto` read from the data
    fit: Callable[[Space, Values], Call[Fit]]  # takes resolved values
    grid: Callable[[Space, Values], Grid]
    script: Callable[[Space, Values], str]  # stock code that turns X into labels, from resolved values
    euclidean_only: Callable[[Values], str] = lambda values: ""  # why it refuses other metrics, if it does
    advice: Callable[[Space, Values], list[Note]] = lambda space, values: []  # on how `auto` chose
    row_counts: tuple[str, ...] = ()  # resolved values that count rows, and so shrink with a subsample


def at_most_rows(space: Space, value: int, key: str) -> int:
    if value > len(space):
        what = f"{key} is {value:,}, but there are only {counted(len(space), 'row')}."
        raise Problem(what, f"Use {len(space):,} or less.", key, {key: None})
    return value
