"""An algorithm one step at a time, ending in its real fit."""

from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.methods.animation import Frame
from clusterdeck.compute.methods.method import Items
from clusterdeck.compute.problem import Changes, Problem
from clusterdeck.compute.scoring.scores import ari
from clusterdeck.compute.spaces.space import Space

STAND_IN = "dbscan"  # for a method that cannot be played


def _cost(space: Space, name: str, values: Items) -> float:
    method, dims = METHODS[name], space.x.shape[1]
    if dims < 2:
        raise Problem("Stepping through needs two features.", "Try the moons.", "data", {"data": "moons"})
    wants: list[tuple[bool, str, Changes]] = [
        (not method.animation, f"{METHODS[STAND_IN].title} in place of {method.title}", {"method": STAND_IN}),
        (dims > 2, "the first two principal components", {"space": "pca", "pca.components": "2"}),
    ]
    if unmet := {text: fix for needed, text, fix in wants if needed}:
        fix = {key: value for changes in unmet.values() for key, value in changes.items()}
        what = "Stepping through needs points in a plane, and a method that works in steps."
        raise Problem(what, f"Use {' and '.join(unmet)}.", fix=fix)
    return 0.1


@step("Following the algorithm", _cost)
def frames(space: Space, name: str, values: Items) -> list[Frame]:
    """`values` are resolved, with the seed. Of the starts that lead to the real fit, the longest shows the most."""
    method = METHODS[name]
    assert method.animation
    labels = method.fit(space, dict(values)).get().labels
    return max(
        method.animation.runs(space, dict(values)), key=lambda run: (ari(run[-1].labels, labels), len(run))
    )
