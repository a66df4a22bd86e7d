"""Leiden (Traag, Waltman and van Eck 2019), with a greedy refinement in place of the random one."""

from typing import Any, NamedTuple

import numpy as np

from clusterdeck.compute.geometry.compiled import kernel

VISITS = 2  # for each node of the whole graph, at one level. Later levels finish the work more cheaply.


class _Links(NamedTuple):
    """A symmetric CSR graph. A node's degree also counts the links inside it, which are not listed."""

    starts: np.ndarray
    others: np.ndarray
    weights: np.ndarray
    degrees: np.ndarray


def leiden(graph: Any, resolution: float, rounds: int, seed: int) -> np.ndarray:
    """A label for each node of a symmetric CSR graph with no loops. It releases the GIL."""
    if not graph.nnz:
        return np.zeros(graph.shape[0], np.int32)
    indices = graph.indptr.astype(np.int64), graph.indices.astype(np.int32, copy=False)
    whole = _Links(*indices, graph.data, graph.sum(axis=1))
    price, random = resolution / whole.degrees.sum(), np.random.default_rng(seed)
    labels = np.arange(graph.shape[0], dtype=np.int32)
    for _ in range(rounds):
        links, nodes = whole, np.arange(graph.shape[0])
        while True:
            order = random.permutation(len(labels)).astype(np.int32)
            _move(*links, labels, order.copy(), price, VISITS * len(nodes))
            firsts, parts = _numbered(_refine(*links, labels, order, price))
            if len(firsts) == len(labels):
                break
            links = _Links(*_contract(*links, parts, np.argsort(parts, kind="stable"), len(firsts)))
            labels, nodes = _numbered(labels[firsts])[1], parts[nodes]
        labels = nodes.astype(np.int32)  # each is one part, so each is connected
    return labels


def _numbered(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A node with each label, and the labels numbered from 0."""
    numbers = (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]
    firsts = np.empty(numbers.max() + 1, np.int64)
    firsts[numbers] = np.arange(len(labels))
    return firsts, numbers


@kernel(forceinline=True)
def _tally(label: int, weight: float, pulls: np.ndarray, seen: np.ndarray, count: int) -> int:
    """Add a link's weight to its label's pull. Returns how many labels are in `seen`."""
    seen[count] = label
    count += pulls[np.uint32(label)] == 0
    pulls[np.uint32(label)] += weight
    return count


@kernel(forceinline=True)
def _best(own: int, cost: float, totals: np.ndarray, pulls: np.ndarray, seen: np.ndarray, count: int) -> int:
    """The label that gains most, or `own` if none beats it. Clears the pulls."""
    best, most = own, pulls[own] * (1 + 1e-9) - cost * totals[own]  # rounding must not move a node to and fro
    for at in range(count):
        label = np.uint32(seen[at])
        gain = pulls[label] - cost * totals[label]
        if gain > most:
            best, most = seen[at], gain
        pulls[label] = 0
    return best


@kernel()
def _move(
    starts: np.ndarray, others: np.ndarray, weights: np.ndarray, degrees: np.ndarray,
    labels: np.ndarray, queue: np.ndarray, price: float, most: int,
) -> None:  # fmt: skip
    """Move nodes to the community that gains most. The neighbours that a move leaves behind are visited again."""
    n = len(labels)
    totals, pulls, seen, queued = np.zeros(n), np.zeros(n), np.empty(n + 1, np.int32), np.ones(n, np.bool_)
    for i in range(n):
        totals[labels[i]] += degrees[i]
    head, waiting = 0, n
    for _ in range(most):
        if not waiting:
            break
        i, count = queue[head], 0
        head, waiting, queued[i], own = (head + 1) % n, waiting - 1, False, labels[i]
        for e in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            count = _tally(labels[np.uint32(others[e])], weights[e], pulls, seen, count)
        totals[own] -= degrees[i]
        best = labels[i] = _best(own, price * degrees[i], totals, pulls, seen, count)
        totals[best] += degrees[i]
        if best != own:
            for e in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                j = np.uint32(others[e])
                if not queued[j] and labels[j] != best:
                    queue[(head + waiting) % n], queued[j] = j, True
                    waiting += 1


@kernel()
def _refine(
    starts: np.ndarray, others: np.ndarray, weights: np.ndarray, degrees: np.ndarray,
    labels: np.ndarray, order: np.ndarray, price: float,
) -> np.ndarray:  # fmt: skip
    """Connected parts of the communities: each node that is still alone joins the part that gains most."""
    n = len(labels)
    totals, pulls, seen, alone = np.empty(n), np.zeros(n), np.empty(n + 1, np.int32), np.ones(n, np.bool_)
    parts = np.empty(n, np.int32)
    for i in range(n):
        parts[i], totals[i] = i, degrees[i]
    for i in order:
        if alone[i]:
            count, totals[i] = 0, 0
            for e in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                j = np.uint32(others[e])
                if labels[j] == labels[i]:
                    count = _tally(parts[j], weights[e], pulls, seen, count)
            best = parts[i] = _best(i, price * degrees[i], totals, pulls, seen, count)
            totals[best] += degrees[i]
            alone[best] = False
    return parts


@kernel()
def _contract(
    starts: np.ndarray, others: np.ndarray, weights: np.ndarray, degrees: np.ndarray,
    parts: np.ndarray, order: np.ndarray, size: int,
) -> tuple[np.ndarray, ...]:  # fmt: skip
    """The links between the parts. `order` sorts the nodes by them."""
    new_starts, new_degrees = np.zeros(size + 1, np.int64), np.zeros(size)
    new_others, new_weights = np.empty(len(others), np.int32), np.empty(len(others))
    pulls, seen, at, filled = np.zeros(size), np.empty(size + 1, np.int32), 0, 0
    for part in range(size):
        count = 0
        while at < len(order) and parts[order[at]] == part:
            i, at = order[at], at + 1
            new_degrees[part] += degrees[i]
            for e in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                count = _tally(parts[np.uint32(others[e])], weights[e], pulls, seen, count)
        for other in seen[:count]:
            if other != part:
                new_others[filled], new_weights[filled] = other, pulls[other]
                filled += 1
            pulls[other] = 0
        new_starts[part + 1] = filled
    return new_starts, new_others[:filled], new_weights[:filled], new_degrees
