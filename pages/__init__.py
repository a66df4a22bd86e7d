"""The pages, with those under Tune in the order of its menu. A new one is a file in this folder and an entry here."""

from clusterdeck.pages import (
    apply,
    clusters,
    compare,
    data,
    dbscan,
    dendrogram,
    explore,
    gmm,
    hdbscan,
    kmeans,
    leiden,
    lessons,
    projection,
    steps,
)

PAGES = tuple(
    module.PAGE
    for module in (
        explore,
        data,
        leiden,
        kmeans,
        dbscan,
        hdbscan,
        dendrogram,
        gmm,
        projection,
        compare,
        clusters,
        lessons,
        steps,
        apply,
    )
)
