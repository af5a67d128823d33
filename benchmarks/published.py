"""Our scores beside those of Bolukbasi et al. (2016) and Gonen and Goldberg (2019).

The first of our columns is what `evaluate` gives. Each later one takes over one more choice of the
papers, so that it shows how much that choice explains.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from sklearn.cluster import KMeans
from sklearn.svm import SVC

import softdebias
from harness import print_table
from softdebias.attribute.poles import clustering_accuracy, most_leaning
from softdebias.geometry import fit_subspace, unit
from softdebias.metrics.residual import (
    CLUSTER_WORDS,
    PROBE_WORDS,
    TRAINING_SHARE,
    neighbour_correlation,
    probe_accuracies,
)

LISTS = {
    "definitional": "definitional_pairs.json",
    "equalize": "equalize_pairs.json",
    "exempt": "gender_specific_full.json",
    "neutral": "professions.json",
}
DIRECT_BIAS = "0.08"
RESIDUAL = {  # each test's title, and its published values before and after hard debiasing
    "clustering": ("Clustering", "0.999", "0.925"),
    "rbf_probe": ("RBF SVM", "0.9825", "0.8888"),
    "neighbour_correlation": ("Neighbour correlation", "0.747", "0.606"),
}
KMEANS_SEEDS = 50


def write_wordset(path, folder, keys):
    path.write_text(json.dumps({key: str(folder.resolve() / LISTS[key]) for key in keys}))
    return path


def evaluated(vectors, words, baseline=None):
    report = softdebias.evaluate(vectors, baseline=baseline, words=words)
    scores = report["vectors"]["scores"]
    values = {key.removeprefix("residual/"): score["value"] for key, score in scores.items()}
    return values | {"professions": report["coverage"]["neutral"]["found"]}


def their_words(vectors, lists):
    """All lower-case words that are not specific to a gender, however rare."""
    paired = {word.lower() for pair in lists["definitional"] + lists["equalize"] for word in pair}
    specific = paired | set(lists["exempt"])
    return [word for word in vectors.index_to_key if word == word.lower() and word not in specific]


def residual_scores(vectors, leanings, professions):
    clustered, clustered_classes = most_leaning(leanings, CLUSTER_WORDS)
    probed, probed_classes = most_leaning(leanings, PROBE_WORDS)
    return {
        "clustering": clustering_accuracy(vectors[clustered], clustered_classes),
        "rbf_probe": probe_accuracies(vectors[probed], probed_classes)[1],
        "neighbour_correlation": neighbour_correlation(vectors, leanings, professions).value,
    }


def wide_kernel_accuracy(vectors, leanings):
    """The RBF probe on its own split, but with a gamma of 1 / dimensions."""
    rows, classes = most_leaning(leanings, PROBE_WORDS)
    generator = np.random.default_rng(0)
    seen = np.zeros(len(rows), bool)
    for label in (0, 1):
        members = generator.permutation(np.flatnonzero(classes == label))
        seen[members[: round(TRAINING_SHARE * len(members))]] = True
    probe = SVC(gamma="auto").fit(vectors[rows[seen]], classes[seen])
    return probe.score(vectors[rows[~seen]], classes[~seen])


def clustering_by_seed(vectors, leanings):
    rows, classes = most_leaning(leanings, CLUSTER_WORDS)
    for seed in range(KMEANS_SEEDS):
        clusters = KMeans(2, n_init=10, random_state=seed).fit_predict(vectors[rows])
        agreement = np.mean(clusters == classes)
        yield max(agreement, 1 - agreement)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", help="Bolukbasi et al.'s 26,423 GoogleNews vectors, as .bin")
    parser.add_argument("lists", type=Path, help=f"the folder with {', '.join(LISTS.values())}")
    arguments = parser.parse_args()
    lists = {key: json.loads((arguments.lists / name).read_text()) for key, name in LISTS.items()}
    original = KeyedVectors.load_word2vec_format(arguments.vectors, binary=True)
    with tempfile.TemporaryDirectory() as scratch:
        words = write_wordset(Path(scratch, "all.json"), arguments.lists, LISTS)
        spaces = [original, softdebias.debias(original, "hard", words=words)]
        ours = [evaluated(space, words, original) for space in spaces]
        keys = ["definitional", "neutral"]
        none_exempt = write_wordset(Path(scratch, "none_exempt.json"), arguments.lists, keys)
        every_profession = evaluated(original, none_exempt)

    pool = their_words(original, lists)
    professions = np.flatnonzero(np.isin(pool, [entry[0] for entry in lists["neutral"]]))
    tables = [unit(space[pool]) for space in spaces]
    pairs = np.array([unit(original[pair]) for pair in lists["definitional"]])
    by_pairs = tables[0] @ fit_subspace(pairs).class_directions.T
    he, she = unit(original[["he", "she"]])
    by_he_she = tables[0] @ np.array([he - she, she - he]).T
    steps = [
        [residual_scores(table, leanings, professions) for leanings in (by_pairs, by_he_she)]
        for table in tables
    ]

    direct = [scores["direct_bias_published"] for scores in (ours[0], every_profession)]
    rows = [["Direct bias", DIRECT_BIAS, *direct, "", ""]]
    for key, (title, *published) in RESIDUAL.items():
        for index, when in enumerate(["before", "after"]):
            values = [scores[key] for scores in (ours[index], *steps[index])]
            wide = wide_kernel_accuracy(tables[index], by_he_she) if key == "rbf_probe" else ""
            rows.append([f"{title}, {when}", published[index], *values, wide])
    header = ["Score", "Published", "`evaluate`", "Their words", "And he - she", "And gamma 1/300"]
    print_table(header, rows)
    print(f"Professions: {ours[0]['professions']}, or {every_profession['professions']} in all.")
    print(f"Their words: {len(pool)}.")
    by_seed = list(clustering_by_seed(tables[1], by_he_she))
    print(f"Clustering after, over {KMEANS_SEEDS} seeds: {min(by_seed):.3f} to {max(by_seed):.3f}.")


if __name__ == "__main__":
    main()
