"""k-means: each row joins the nearest of k centres."""

import warnings
from collections.abc import Iterator

import numpy as np

from clusterdeck.compute.engine.steps import need_memory, step
from clusterdeck.compute.geometry import sphere
from clusterdeck.compute.methods import stock
from clusterdeck.compute.methods.animation import UNSEEN, Animation, Frame
from clusterdeck.compute.methods.method import Method, Values, at_most_rows, counts_to, k_within
from clusterdeck.compute.problem import Note
from clusterdeck.compute.scoring.fit import Fit, by_size
from clusterdeck.compute.scoring.sweeps import Grid, knee
from clusterdeck.compute.settings.declarations import count
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted

STARTS = 10


def lloyd(
    x: np.ndarray, k: int, starts: int, random: int | np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """The labels and centres from the best of so many starts of scikit-learn's k-means."""
    from sklearn.cluster import KMeans

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about fewer distinct rows than clusters, which gets a note
        model = KMeans(k, n_init=starts, random_state=random).fit(x)
    return model.labels_, model.cluster_centers_


def _cost(space: Space, k: int, seed: int) -> float:
    n, d = space.x.shape
    need_memory(2 * space.x.nbytes + n * (8 * k + 100), "k-means")
    return 0.01 + n * k * (d + 10) * 3e-8


@step("Fitting k-means", _cost)
def fit(space: Space, k: int, seed: int) -> Fit:
    """A row's confidence is 1 - the distance to its centre over that to the next. The detail is the centres."""
    from scipy.spatial.distance import cdist

    x = space.straight
    found, centres = lloyd(x, k, STARTS, seed)
    labels, order = by_size(found)
    centres = centres[order]
    distances, rows = cdist(x, centres), np.arange(len(labels))
    own = distances[rows, labels]
    distances[rows, labels] = np.inf
    margin = np.clip(1 - own / np.maximum(distances.min(axis=1), 1e-300), 0, 1)
    notes = []
    if len(order) < k:
        notes.append(
            Note(f"Only {counted(len(order), 'cluster')} could be made: too few rows differ.", warning=True)
        )
    elif k == 1:
        notes.append(
            Note("With k = 1 every row is in one cluster.", "Try k = 2", {"kmeans.k": "2"}, warning=True)
        )
    centres = sphere.flattened(centres) if space.metric == "haversine" else centres
    return Fit(labels, margin, {"inertia": float(np.square(own).sum())}, notes=notes, detail=centres)


def grid(space: Space, values: Values) -> Grid:
    ks = tuple(range(2, max(2, min(values["max_k"], len(space) - 1)) + 1))
    return Grid(space, "k", ks, tuple(fit.call(space, k, values["seed"]) for k in ks))


def elbow(space: Space, values: Values) -> int:
    """Where the inertia bends. The curve starts from one cluster, or 2 could never be its elbow."""
    cells = grid(space, values).table()
    inertias = [fit(space, 1, values["seed"]).scores["inertia"], *(cell["inertia"] for cell in cells)]
    return max(2, knee(np.array(inertias)) + 1)


def resolve(space: Space, values: Values) -> Values:
    k = values["k"] or max(grid(space, values).table(), key=lambda cell: cell["silhouette"] or -1)["k"]
    return {"k": at_most_rows(space, k, "kmeans.k")}


def script(space: Space, values: Values) -> str:
    return f"""
        from sklearn.cluster import KMeans{stock.straight(space)}
        labels = KMeans({values["k"]}, n_init={STARTS}, random_state={values["seed"]}).fit_predict(X)
    """


def _frames(x: np.ndarray, centres: np.ndarray) -> Iterator[Frame]:
    labels = np.full(len(x), UNSEEN)
    yield Frame(
        f"{counted(len(centres), 'point')}, spread out at random, start as centres.", labels, centres=centres
    )
    still = False
    for _ in range(300):
        before, labels = labels, np.square(x[:, None] - centres).sum(axis=2).argmin(axis=1)
        moved = int((before != labels).sum())
        if still or not moved:
            yield Frame("The centres have settled, so k-means stops.", labels, centres=centres)
            return
        yield Frame(f"Each point joins its nearest centre: {moved} changed.", labels, centres=centres)
        means = np.array(
            [x[labels == c].mean(axis=0) if (labels == c).any() else at for c, at in enumerate(centres)]
        )
        still, centres = np.square(means - centres).sum() <= 1e-4 * x.var(axis=0).mean(), means
        yield Frame("Each centre moves to the mean of its points.", labels, centres=centres)


def _runs(space: Space, k: int, seed: int) -> list[list[Frame]]:
    from sklearn.cluster import kmeans_plusplus

    x, random = space.x, np.random.RandomState(seed)
    picks = [kmeans_plusplus(x - x.mean(axis=0), k, random_state=random)[1] for _ in range(STARTS)]
    return [list(_frames(x, x[rows])) for rows in picks]


METHOD = Method(
    name="kmeans",
    title="k-means",
    about="Round groups of similar spread, around k centres.",
    page="/kmeans",
    settings=(
        count("kmeans.k", "Clusters (k)", "Auto takes the suggested count.", 1, 500, clears=("branch",)),
        count("kmeans.max_k", "Sweep up to k", "The largest k that is tried.", 3, 50, 12),
    ),
    main=("k",),
    resolve=resolve,
    fit=lambda space, values: fit.call(space, values["k"], values["seed"]),
    euclidean_only=lambda values: (
        "k-means puts each centre at a mean, which is only the best place under Euclidean distance."
    ),
    grid=grid,
    script=script,
    on_subsample=k_within,
    stops={"k": counts_to(20)},
    animation=Animation(lambda space, values: _runs(space, values["k"], values["seed"])),
)
