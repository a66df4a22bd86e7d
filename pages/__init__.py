"""The pages, in the order of the navigation. A new one is a file in this folder and an entry here."""

from pages import clusters, data, dbscan, dendrogram, explore, gmm, hdbscan, kmeans, projection

PAGES = tuple(
    module.PAGE for module in (explore, data, kmeans, dbscan, hdbscan, dendrogram, gmm, projection, clusters)
)
