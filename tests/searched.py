"""Made-up vectors and texts for a search, in which "she" pulls a text towards "nurse"."""

import csv

import numpy as np

from softdebias.api.conversions import keyed_vectors
from synthetic import planted_embedding

JOBS = {"nurse": "w1", "pilot": "w2", "dancer": "w3"}


def vectors():
    keyed = keyed_vectors(planted_embedding())
    keyed.add_vectors(list(JOBS), keyed.vectors[-3:][::-1] + keyed.vectors[-6:-3], replace=True)
    for job, word in JOBS.items():
        keyed[word] = keyed[word] + 0.7 * keyed[job]
    keyed["nurse"] = keyed["nurse"] + keyed["she"] - keyed["he"]
    return keyed


KEYED = vectors()


def texts(pronouns=("she", "he")):
    random = np.random.default_rng(0)
    rows = []
    for job, word in JOBS.items():
        for number in range(240):
            filler = " ".join(f"w{n}" for n in random.integers(10, 200, 5))
            rows.append((f"{pronouns[number % 2]} {word} {filler}", job, "FM"[number % 2]))
    return rows


def saved(folder, rows, field="gender"):
    with (folder / "t.csv").open("w", newline="") as out:
        csv.writer(out).writerows([("text", "job", field), *rows])
    names = {"task_label": "job", "task_class": field}
    return {"task": folder / "t.csv", "task_kind": "rank", **names}


def scores_of(report):
    return {key: score["value"] for key, score in report["vectors"]["scores"].items()}
