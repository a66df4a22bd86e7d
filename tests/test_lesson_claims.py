"""What the lessons' words say about their pictures, counted again with scikit-learn and the true groups."""

import numpy as np
import pytest
from helpers import link, same_partition
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, HDBSCAN, KMeans
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

from clusterdeck.compute.analysis import maps
from clusterdeck.compute.teaching import animations, lessons
from clusterdeck.compute.wording import readable


class Picture:
    """One view of a step, by the numbers that the gallery gives its lesson and step."""

    def __init__(self, lesson, number, view=None):
        self.step = list(lessons.all_lessons().values())[lesson - 1].steps[number - 1]
        self.analysis = link(str(self.step.views()[view]))
        self.clustering, data = self.analysis.clustering, self.analysis.data
        self.x, self.labels = self.clustering.space.x, self.clustering.fit.labels
        self.values = self.clustering.resolved
        self.groups = data.column(data.roles.truth).map(readable).to_numpy() if data.roles.truth else None

    def says(self, text):
        assert text in self.step.filled()

    def of(self, group):
        return self.labels[self.groups == group]

    @property
    def ari(self):
        return adjusted_rand_score(self.groups, self.labels)

    def dbscan(self):
        return DBSCAN(self.values["eps"], min_samples=self.values["min_samples"]).fit(self.x)

    def mixture(self):
        shape = self.values["covariance"]
        return GaussianMixture(3, covariance_type=shape, n_init=5, tol=1e-6, random_state=0).fit(self.x)

    def frames(self):
        values = (*self.values.items(), ("seed", 42))
        return animations.frames(self.clustering.space, self.clustering.method.name, values)


def sizes(labels):
    return sorted(np.unique(labels[labels >= 0], return_counts=True)[1].tolist(), reverse=True)


@pytest.mark.parametrize("lesson", [1, 2, 3, 4, 5, 6])
def test_each_picture_is_the_stock_librarys(lesson):
    for number, step in enumerate(list(lessons.all_lessons().values())[lesson - 1].steps, 1):
        for view in step.views():
            shown = Picture(lesson, number, view)
            values, method = shown.values, shown.clustering.method.name
            if method == "dbscan":
                expected = shown.dbscan().labels_
            elif method == "kmeans":
                # Rings have many best cuts, so the costs are compared.
                cost = sum(
                    np.var(shown.x[shown.labels == c], axis=0).sum() * n
                    for c, n in enumerate(np.bincount(shown.labels))
                )
                assert cost == pytest.approx(
                    KMeans(values["k"], n_init=10, random_state=0).fit(shown.x).inertia_, rel=0.01
                )
                continue
            elif method == "hdbscan":
                stock = HDBSCAN(values["min_cluster_size"], values["min_samples"], copy=True).fit(shown.x)
                assert (shown.labels < 0).sum() == pytest.approx((stock.labels_ < 0).sum(), abs=1)  # ties
                assert adjusted_rand_score(shown.labels, stock.labels_) > 0.95
                continue
            else:
                cut = (values["k"], "maxclust") if "k" in values else (values["height"], "distance")
                expected = hierarchy.fcluster(hierarchy.linkage(shown.x, values["linkage"]), *cut)
            assert same_partition(shown.labels, expected), (number, view)


def test_the_nearest_centre_fails():
    moons = Picture(1, 1)
    moons.says(f"(ARI) is {moons.ari:.2f}")
    for number in (2, 3):
        assert Picture(1, number).ari == 1 and Picture(1, number, "before").ari < 0.25
    rings = Picture(1, 3)
    assert np.linalg.norm(np.subtract(*(rings.x[rings.groups == g].mean(axis=0) for g in "01"))) < 0.02
    long = Picture(1, 4, "before")
    centres = [long.x[long.groups == group].mean(axis=0) for group in "012"]
    assert (cdist(long.x, centres).argmin(axis=1).astype(str) != long.groups).any()  # the tips
    long.says(f"leaving {(Picture(1, 4).dbscan().labels_ < 0).sum()} points as noise")
    walk = Picture(1, 5)
    last = walk.frames()[-1]
    assert (cdist(walk.x, last.centres).argmin(axis=1) == last.labels).all() and walk.ari < 0.6


def test_core_border_and_noise():
    six = Picture(2, 1)
    near = cdist(six.x, six.x) <= 0.5
    assert six.dbscan().core_sample_indices_.tolist() == [0, 1, 2, 3] and six.labels.tolist() == [0] * 5 + [
        -1
    ]
    six.says(f"holds {near[0].sum()} points. Of the 6 points, 4 pass")
    Picture(2, 2).says(f"only {near[4].sum()}")
    assert near[4, :4].any() and np.flatnonzero(near[5]).tolist() == [4, 5]
    eased = Picture(2, 4)
    assert eased.dbscan().core_sample_indices_.tolist() == [0, 1, 2, 3, 4] and eased.labels[5] == 0
    walk = Picture(2, 5)
    noise, core = (walk.dbscan().labels_ < 0).sum(), len(walk.dbscan().core_sample_indices_)
    walk.says(f"{11 - core - noise} end as border and {noise} as noise")


def test_predictions():
    for number in (1, 2):
        shown = Picture(3, number)
        assert ((shown.labels < 0) == (shown.groups == "outlier")).all()
    before, after = (len(Picture(3, 3, view).dbscan().core_sample_indices_) for view in ("before", None))
    Picture(3, 3).says(f"from {before} to {after}")
    sweep = Picture(3, 4)
    cells = [sweep.clustering.grid.table()[cell] for cell in sweep.clustering.grid.plateaus().regions[0]]
    counts = {DBSCAN(c["eps"], min_samples=c["min_samples"]).fit(sweep.x).labels_.max() + 1 for c in cells}
    assert counts == {2} and all(len({cell[key] for cell in cells}) > 2 for key in ("eps", "min_samples"))
    sweep.says("where 2 clusters hold")


def test_one_radius_cannot_serve_two_densities():
    small = Picture(4, 1)
    assert max("012", key=lambda group: small.x[small.groups == group].std(axis=0).sum()) == small.step.group
    assert (small.of("1") < 0).all() and (small.of("0") < 0).any() and (small.of("2") < 0).any()
    assert sizes(small.of("0")) == [53, 5] and sizes(small.of("2")) == [59]
    small.says("All 67 of its points are noise")
    small.says("83 noise points in all")
    wide = Picture(4, 2)
    assert all(len(sizes(wide.of(group))) == 1 for group in "012") and len(sizes(wide.labels)) == 1


def test_hdbscan_leaves_only_the_loose_groups_fringe():
    shown = Picture(4, 3)
    assert len({np.bincount(shown.of(g)[shown.of(g) >= 0]).argmax() for g in "012"}) == 3
    assert set(shown.groups[shown.labels < 0]) == {"1"}
    loose, noise = shown.x[shown.groups == "1"], shown.of("1") < 0
    out = np.linalg.norm(loose - loose.mean(axis=0), axis=1)
    assert out[noise].mean() > 1.4 * out[~noise].mean()
    shown.says(f"{noise.sum()} of its 67 points")


def test_the_bridge():
    joined = Picture(4, 4)
    assert (joined.of("bridge") == 0).all() and len(sizes(joined.labels)) == 1
    assert set(np.flatnonzero(joined.groups == "bridge")) <= set(joined.dbscan().core_sample_indices_)
    broken = Picture(4, 5)
    across, labels = broken.x[broken.groups == "bridge", 0], broken.of("bridge")
    left, right = (broken.of(side).max() for side in ("left", "right"))
    assert left != right and np.abs(across[labels < 0]).max() < 0.5
    assert across[labels == left].max() < across[labels == right].min()
    broken.says(f"Of its 35 points, {(labels < 0).sum()} in the middle become noise")


def test_dendrograms():
    walk = Picture(5, 1)
    first, second = (f"{a:.0f} and {b:.0f} at {h:.3f}" for a, b, h, _ in hierarchy.ward(walk.x)[:2])
    walk.says(f"{first}, then {second}")
    low, high = Picture(5, 4, "before"), Picture(5, 4)
    assert len(set(zip(low.labels, high.labels, strict=True))) == 7  # each low cluster stays whole
    high.says("{}, {} and {} points".format(*sizes(high.labels)))
    assert same_partition(Picture(5, 5, "before").labels, Picture(5, 5).labels)


def test_linkages():
    assert Picture(6, 1).ari == Picture(6, 3).ari == 1
    for shown in (Picture(6, 2), Picture(6, 3, "ward"), Picture(6, 3, "average")):
        (blob,) = set(shown.of("blob"))
        assert (shown.of("chain") == blob).tolist() == [False] * 16 + [True] * 9  # the near end


def test_mixtures():
    checked, fitted = Picture(7, 1), Picture(7, 1, "fit")
    unsure = fitted.mixture().predict_proba(fitted.x).max(axis=1) < 0.9
    ringed = np.asarray(checked.clustering.fit.confidence) < 0.9
    assert set(checked.groups[unsure | ringed]) == {"versicolor", "virginica"}
    checked.says(f"{unsure.sum()} flowers under 0.9. Judged by refits that left them out, {ringed.sum()} are")
    round_, oval = Picture(7, 2, "before"), Picture(7, 2)
    assert (round_.clustering.fit.confidence < 0.9).sum() > 10 * (oval.clustering.fit.confidence < 0.9).sum()
    assert same_partition(oval.labels, oval.mixture().predict(oval.x))
    full, tied = Picture(7, 3, "before"), Picture(7, 3)
    assert full.mixture().score(full.x) > tied.mixture().score(full.x)
    tied.says(f"tied ({tied.mixture().bic(tied.x):.0f}) beats full ({full.mixture().bic(full.x):.0f})")
    walk = Picture(7, 4)
    frames = walk.frames()
    assert adjusted_rand_score(frames[0].labels, Picture(1, 5).labels) > 0.9 and frames[0].hollow.any()
    assert adjusted_rand_score(frames[-1].labels, walk.groups) == 1
    assert (Picture(7, 5).clustering.fit.confidence < 0.9).sum() > 10


def test_maps():
    digits = Picture(8, 1)
    pca = PCA(2).fit(digits.x)
    digits.says(f"keeps {pca.explained_variance_ratio_.sum():.0%}")
    umap = maps.draw(digits.analysis, "umap").points
    for kind, points in (("pca", pca.transform(digits.x)), ("umap", umap)):
        stock = trustworthiness(digits.x, points, n_neighbors=10)
        assert maps.quality(digits.analysis, kind).trustworthiness == pytest.approx(stock, abs=0.01)
    islands = Picture(8, 2)
    noise, apart = islands.labels < 0, cdist(umap, umap)
    around = islands.labels[np.argsort(apart[noise], axis=1)[:, 1:11]]
    assert islands.analysis.spaces.kind == "features" and ((around >= 0).mean(axis=1) > 0.7).sum() > 20
    wine = Picture(8, 5)
    wine.says(f"proline ({wine.x.var(axis=0).max() / wine.x.var(axis=0).sum():.1%})")
    wine.says(f"from {Picture(8, 5, 'before').ari:.2f} to {wine.ari:.2f}")


def agreement(shown):
    grid = shown.clustering.grid
    return grid.plateaus().agreement[grid.xs.index(1)]


def test_leiden():
    linked, round_ = Picture(9, 1), Picture(9, 1, "round")
    assert linked.ari > round_.ari + 0.1 and len(sizes(linked.labels)) > 10
    linked.says(f"{linked.ari:.2f} against {round_.ari:.2f}")
    coarse, fine = Picture(9, 2, "low"), Picture(9, 2)
    assert len(sizes(coarse.labels)) != 10 and all(sizes(fine.of(digit))[1] > 20 for digit in "0123456789")
    assert len(sizes(Picture(9, 3).labels)) > 5 and agreement(Picture(9, 3)) < 0.3 and agreement(linked) > 0.9


def test_which_grouping_is_useful():
    strict, loose = (Picture(10, 1, view).dbscan().labels_ for view in (None, "right"))
    shown = Picture(10, 1)
    high, low = (silhouette_score(shown.x[kept >= 0], kept[kept >= 0]) for kept in (strict, loose))
    assert strict.max() == loose.max() and high > low
    shown.says(
        f"{high:.2f} against {low:.2f} comes from calling {(strict < 0).mean():.0%} of the points noise"
    )
    moons = Picture(10, 2)
    for method in ("leiden", "dbscan", "hdbscan", "kmeans", "hierarchical", "gmm"):
        found = adjusted_rand_score(
            moons.groups, moons.analysis.changed({"method": method}).clustering.plain.labels
        )
        assert found > 0.95 if method in ("leiden", "dbscan", "hdbscan") else found < 0.6
