"""DBSCAN: rows with enough neighbours within eps are core points, and clusters grow through them."""

from clusterdeck.compute.methods import stock
from clusterdeck.compute.methods.animation import Animation
from clusterdeck.compute.methods.dbscan.animation import frames
from clusterdeck.compute.methods.dbscan.fitting import core_distances, curves, fit
from clusterdeck.compute.methods.dbscan.radii import grid, k_distances, options, scaled_up, stops
from clusterdeck.compute.methods.method import (
    DensitySearch,
    Measure,
    Method,
    Values,
    at_most_rows,
    counts_to,
    thinned,
)
from clusterdeck.compute.settings.declarations import choice, count, number
from clusterdeck.compute.spaces.graphs import recall
from clusterdeck.compute.spaces.space import Space

__all__ = ["MAX_MIN_SAMPLES", "METHOD", "SHADES", "core_distances", "curves", "fit", "grid", "k_distances"]

MAX_MIN_SAMPLES = 500


SHADES = (
    "clusters:Cluster count",
    "noise:Noise share",
    "silhouette",
    "largest_share:Largest cluster",
    "agreement",
)


def resolve(space: Space, values: Values) -> Values:
    min_samples = at_most_rows(space, values["min_samples"] or min(5, len(space)), "dbscan.min_samples")
    return {"eps": values["eps"] or k_distances(space, min_samples).knee, "min_samples": min_samples}


def script(space: Space, values: Values) -> str:
    eps = stock.distance(space, values["eps"])
    return f"""
        from sklearn.cluster import DBSCAN
        labels = DBSCAN({eps}, min_samples={values["min_samples"]}, metric={space.metric!r}).fit_predict(X)
    """


METHOD = Method(
    name="dbscan",
    title="DBSCAN",
    about="Groups of any shape at one density; the rest is noise.",
    page="/dbscan",
    measures={"role": Measure()},
    settings=(
        number(
            "dbscan.eps",
            "Radius (eps)",
            "Rows this close are neighbours; km for places.",
            refers_to="distance",
        ),
        count(
            "dbscan.min_samples",
            "Min samples",
            "Neighbours a core point needs, itself counted.",
            1,
            MAX_MIN_SAMPLES,
        ),
        choice("dbscan.shade", "Colour the sweep by", "What each cell shows.", *SHADES),
        number("dbscan.eps_from", "Sweep eps from", "The first column.", refers_to="distance"),
        number("dbscan.eps_to", "Sweep eps to", "The last column.", refers_to="distance"),
        count("dbscan.steps", "Sweep columns", "How many values of eps.", 2, 40, 20),
        count("dbscan.samples_from", "Sweep min samples from", "The first row.", 1, MAX_MIN_SAMPLES),
        count("dbscan.samples_to", "Sweep min samples to", "The last row.", 1, MAX_MIN_SAMPLES),
    ),
    main=("eps", "min_samples"),
    resolve=resolve,
    fit=lambda space, values: fit.call(space, values["eps"], values["min_samples"]),
    grid=grid,
    script=script,
    on_subsample=thinned("min_samples"),
    groundwork=lambda space, values: 2 * space.search_seconds(),
    recall=lambda space, values: recall(space, values["min_samples"]),
    density=DensitySearch(options, scaled_up, on_samples=False),
    stops={"eps": stops, "min_samples": counts_to(32)},
    shown={
        "eps_from": lambda space, values: grid(space, values).xs[0],
        "eps_to": lambda space, values: grid(space, values).xs[-1],
        "samples_from": lambda space, values: grid(space, values).ys[0],
        "samples_to": lambda space, values: grid(space, values).ys[-1],
    },
    animation=Animation(lambda space, values: [list(frames(space, values["eps"], values["min_samples"]))]),
)
