"""What a clustering method declares. The rest of Clusterdeck knows a method only through its `Method`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.methods.animation import Animation
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.scoring.sweeps import Grid, spread_counts
from clusterdeck.compute.settings.declarations import Setting
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted

Values = dict[str, Any]  # a method's settings by their short names, None for auto, with `seed`
Items = tuple[tuple[str, Any], ...]  # such values as a step takes them: sorted pairs
Stops = Callable[[Space, Values], Sequence[float]]


@dataclass(frozen=True)
class Measure:
    """How the map colours by a number that a fit gives each row."""

    span: tuple[float, float] | None = (0, 1)  # None for the range of its values
    worst: Literal["", "low", "high"] = ""


@dataclass(frozen=True)
class DensitySearch:
    """How a method that leaves noise takes part in the suggestions."""

    options: Callable[[Space, Values], list[Values]]  # resolved values worth trying, beside those given
    # Values found on a sample, for a multiple of its rows. If there are several, each is fitted to find the best.
    scaled_up: Callable[[Values, float], list[Values]]
    usual: Callable[[Space, Values], list[Values]] = lambda space, given: []  # to try first in many columns
    on_samples: bool = True  # whether it joins a ranking that is made on a sample


@dataclass(frozen=True, kw_only=True)
class Method:
    name: str
    title: str
    about: str
    settings: tuple[Setting, ...]
    main: tuple[str, ...]  # the short names of those that every page shows
    page: str = ""  # a link to this path means this method

    # Fitting
    # The values that decide the fit, with `auto` read from the data.
    resolve: Callable[[Space, Values], Values]
    fit: Callable[[Space, Values], Call[Fit]]  # from resolved values
    # Adds to the fit on show what is too slow for each fit of a sweep or a refit. The labels must stay as they are.
    finish: Callable[[Space, Values, Fit], Fit] = lambda space, values, fit: fit
    euclidean_only: Callable[[Values], str] = lambda values: ""  # why it refuses other metrics, if it does
    # Defaults that replace its usual ones on a table of distances.
    without_coordinates: Values = field(default_factory=dict)
    advice: Callable[[Space, Values], list[Note]] = lambda space, values: []  # on how `auto` chose
    grid: Callable[[Space, Values], Grid] | None = None  # its sweep
    script: Callable[[Space, Values], str] | None = None  # stock code that turns X into labels
    flat: bool = False  # whether it takes places as points of a plane, in its stock code too

    # Judging
    # Resolved values for n rows, made to ask the same of m of them. None for labels that are given, not fitted.
    on_subsample: Callable[[Values, int, int], Values] | None = lambda values, n, m: values
    # Seconds for the graph or tree that its fit reads, which a subsample must build anew.
    groundwork: Callable[[Space, Values], float] = lambda space, values: 0
    # Of the neighbours that its fit reads, in an approximate space. None if they are exact, or it reads none.
    recall: Callable[[Space, Values], float | None] = lambda space, values: None
    density: DensitySearch | None = None

    # Showing
    stops: Mapping[str, Stops] = field(default_factory=dict)  # of sliders that depend on the data
    # What a control shows for a setting that is not among the resolved values. It gets those too.
    shown: Mapping[str, Callable[[Space, Values], Any]] = field(default_factory=dict)
    # Values that stand in for its given distances when the space changes.
    portable: Callable[[Values, Fit], Values] = lambda values, fit: {}
    # All of `Fit.columns`, by name. Numbered ones, as probability_0, stand once without the number.
    measures: Mapping[str, Measure] = field(default_factory=dict)
    animation: Animation | None = None

    @property
    def fitted(self) -> bool:
        """False for labels that are given."""
        return self.on_subsample is not None


def at_most_rows(space: Space, value: int, key: str) -> int:
    """The value of the setting `key`. Raises a Problem if the space has fewer rows."""
    if value > len(space):
        what = f"{key} is {value:,}, but there are only {counted(len(space), 'row')}."
        raise Problem(what, f"Use {len(space):,} or less.", key, {key: None})
    return value


def counts_to(most: int) -> Stops:
    """A slider over whole numbers from 1."""
    return lambda space, values: spread_counts(1, min(most, len(space)), 60)


def k_within(values: Values, n: int, m: int) -> Values:
    """`on_subsample` for a method that is told its count of clusters."""
    return values | {"k": min(values["k"], m)} if values.get("k") else values


def thinned(*keys: str) -> Callable[[Values, int, int], Values]:
    """`on_subsample` for values that count rows. The row itself is always there; only the others thin out."""
    return lambda values, n, m: (
        values
        | {key: max(1 + round((values[key] - 1) * (m - 1) / (n - 1)), min(values[key], 2)) for key in keys}
    )
