"""The clustering methods. A new one is a file or folder here, and an entry in this list."""

from clusterdeck.compute.methods import column, dbscan, gmm, hdbscan, hierarchical, kmeans, leiden

METHODS = {
    module.METHOD.name: module.METHOD
    for module in (leiden, kmeans, dbscan, hdbscan, hierarchical, gmm, column)
}
