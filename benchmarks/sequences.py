"""Synthetic sequences that are not text. Each comes with a task whose answers are not in them.

A task takes a vocabulary's rows and its unit vectors, and gives a score from 0 to 1.
"""

import numpy as np

COMMUNITY_NODES = 20
INSIDE_SHARE = 0.85  # of the edges
GENRES = 60
RECOMMENDED = 10


def walks(degree, hubs=False, nodes=3000, rounds=5, length=80):
    """Random walks as DeepWalk makes them. The task is the AUC of cosines for left-out edges."""
    random = np.random.default_rng(0)
    appeal = random.pareto(1.2, nodes) + 1 if hubs else np.ones(nodes)
    edges = set()
    while len(edges) < 1.2 * degree * nodes / 2:
        node = random.integers(nodes)
        others = np.arange(nodes)
        if random.random() < INSIDE_SHARE:
            others = others[others // COMMUNITY_NODES == node // COMMUNITY_NODES]
        other = random.choice(others, p=appeal[others] / appeal[others].sum())
        if other != node:
            edges.add((min(node, other), max(node, other)))
    left_out, known = np.split(random.permutation(sorted(edges)), [len(edges) // 6])

    arcs = np.concatenate([known, known[:, ::-1]])
    arcs = arcs[np.argsort(arcs[:, 0], kind="stable")]
    degrees = np.bincount(arcs[:, 0], minlength=nodes)
    first_arcs = np.cumsum(degrees) - degrees
    starts = np.flatnonzero(degrees)
    path = [np.concatenate([random.permutation(starts) for _ in range(rounds)])]
    while len(path) < length:
        path.append(arcs[first_arcs[path[-1]] + random.integers(degrees[path[-1]]), 1])
    linked = left_out[(degrees[left_out] > 0).all(axis=1)]
    unlinked = random.choice(starts, (5000, 2))

    def link_prediction(rows, units):
        def cosines(pairs):
            ends = units[[[rows[f"n{node}"] for node in pair] for pair in pairs]]
            return (ends[:, 0] * ends[:, 1]).sum(axis=1)

        return float((cosines(linked)[:, None] > cosines(unlinked)).mean())

    lines = [" ".join(f"n{node}" for node in walk) + "\n" for walk in np.transpose(path)]
    return lines, link_prediction


def baskets(size, repeats=False, items=3000, tokens=600_000):
    """Each has items of two genres, by popularity. With `repeats`, an item comes in a run.

    The task is the share of an item's nearest items that are of its genre.
    """
    random = np.random.default_rng(0)
    popularity = 1 / np.arange(5, items + 5)
    genres = random.integers(GENRES, size=items)
    lines = []
    while tokens > 0:
        chances = popularity * np.where(np.isin(genres, random.integers(GENRES, size=2)), 100, 1)
        count = random.integers(size // 2, 3 * size // 2)
        chosen = random.choice(items, count, replace=False, p=chances / chances.sum())
        chosen = random.permutation(chosen)
        if repeats:
            chosen = np.repeat(chosen, np.minimum(random.zipf(2, len(chosen)), 50))
        lines.append(" ".join(f"i{item}" for item in chosen) + "\n")
        tokens -= len(chosen)

    def genre_precision(rows, units):
        genre_of = genres[[int(word[1:]) for word in rows]]
        nearness = units @ units.T
        np.fill_diagonal(nearness, -np.inf)
        nearest = np.argpartition(-nearness, RECOMMENDED)[:, :RECOMMENDED]
        return float((genre_of[nearest] == genre_of[:, None]).mean())

    return lines, genre_precision
